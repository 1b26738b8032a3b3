/* What AVX2 and AVX-512 do alike, on narrower registers. vector.h states what each function does. */
#ifndef LL_KERNELS_CPU_VECTOR_X86_H
#define LL_KERNELS_CPU_VECTOR_X86_H

#include <immintrin.h>

#include "kernels/cpu/vector/vector.h"

/* An E4M3 whose bits are moved into an f16's places is that number over 256. */
enum {
    E4M3_SHIFT = 7,
    E4M3_MASK = ~0x4000,
    E4M3_FACTOR = 256
};

INLINE void unpack_nibbles(uint8_t to[32], const void *codes, const int8_t table[16])
{
    __m256i bytes = _mm256_cvtepu8_epi16(_mm_loadu_si128(codes));
    __m256i apart =
        _mm256_and_si256(_mm256_or_si256(bytes, _mm256_slli_epi16(bytes, 4)), _mm256_set1_epi8(0xf));
    _mm256_storeu_si256(
        (void *)to,
        _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(_mm_loadu_si128((const void *)table)), apart));
}

INLINE vec vec_scale(const uint8_t *scales, ll_scale_type type, size_t index)
{
    uint16_t half = (uint16_t)((type == LL_SCALE_E4M3 ? scales[index] : 0U) << E4M3_SHIFT);
    if (type != LL_SCALE_F16 && type != LL_SCALE_E4M3)
        return vec_all(ll_load_scale(scales, type, index));
    if (type == LL_SCALE_F16)
        memcpy(&half, scales + index * sizeof half, sizeof half);
    return vec_all_halves(half) * (type == LL_SCALE_E4M3 ? (float)E4M3_FACTOR : 1.0F);
}

#endif
