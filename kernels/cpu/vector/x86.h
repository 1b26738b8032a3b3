/* What AVX2 and AVX-512 do alike, on narrower registers. vector.h states what each function does. */
#ifndef LL_KERNELS_CPU_VECTOR_X86_H
#define LL_KERNELS_CPU_VECTOR_X86_H

#include <immintrin.h>

#include "kernels/cpu/vector/vector.h"

INLINE void unpack_nibbles(uint8_t to[32], const void *codes, const int8_t table[16])
{
    __m256i bytes = _mm256_cvtepu8_epi16(_mm_loadu_si128(codes));
    __m256i apart =
        _mm256_and_si256(_mm256_or_si256(bytes, _mm256_slli_epi16(bytes, 4)), _mm256_set1_epi8(0xf));
    _mm256_storeu_si256(
        (void *)to,
        _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(_mm_loadu_si128((const void *)table)), apart));
}

#endif
