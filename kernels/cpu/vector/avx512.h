/* Vectors of 16 floats, with AVX-512. vector.h states what each function does. */
#ifndef LL_KERNELS_CPU_VECTOR_AVX512_H
#define LL_KERNELS_CPU_VECTOR_AVX512_H

#include <immintrin.h>

#define VECTOR_NAME "avx512"
#define TARGET __attribute__((target("avx512f,avx512bw,avx512dq,avx512vl,avx2,fma,f16c")))

typedef __m512 vec;

/* Of the 32 registers, 24 hold a tile's sums. */
enum {
    LANES = 16,
    TILE_VECTORS = 4,
    DOT_ROWS = 6
};

#include "kernels/cpu/vector/vector.h"

INLINE __mmask16 first_lanes(size_t count)
{
    return (__mmask16)((1U << count) - 1);
}

INLINE vec from_halves(__m256i halves, ll_format format)
{
    if (format == LL_F16)
        return _mm512_cvtph_ps(halves);
    return _mm512_castsi512_ps(_mm512_slli_epi32(_mm512_cvtepu16_epi32(halves), 16));
}

INLINE vec vec_all(float value)
{
    return _mm512_set1_ps(value);
}

INLINE vec vec_load(const void *from, ll_format format)
{
    return format == LL_F32 ? _mm512_loadu_ps(from) : from_halves(_mm256_loadu_si256(from), format);
}

INLINE vec vec_load_few(const void *from, ll_format format, size_t count)
{
    if (format == LL_F32)
        return _mm512_maskz_loadu_ps(first_lanes(count), from);
    return from_halves(_mm256_maskz_loadu_epi16(first_lanes(count), from), format);
}

INLINE void vec_store(float *to, vec x)
{
    _mm512_storeu_ps(to, x);
}

INLINE void vec_store_few(float *to, vec x, size_t count)
{
    _mm512_mask_storeu_ps(to, first_lanes(count), x);
}

INLINE void vec_store_f16(uint16_t *to, vec x)
{
    _mm256_storeu_si256((__m256i *)to, _mm512_maskz_cvtps_ph(0xffff, x, _MM_FROUND_TO_NEAREST_INT));
}

INLINE vec vec_fma(vec a, vec b, vec c)
{
    return _mm512_fmadd_ps(a, b, c);
}

INLINE vec vec_max(vec a, vec b)
{
    return _mm512_max_ps(a, b);
}

INLINE vec vec_if_less(vec a, vec b, vec then, vec otherwise)
{
    return _mm512_mask_blend_ps(_mm512_cmp_ps_mask(a, b, _CMP_LT_OQ), otherwise, then);
}

INLINE vec vec_round(vec x)
{
    return _mm512_cvtepi32_ps(_mm512_cvtps_epi32(x));
}

INLINE vec vec_ldexp(vec x, vec exponent)
{
    return _mm512_scalef_ps(x, exponent);
}

INLINE float vec_sum(vec x)
{
    return _mm512_reduce_add_ps(x);
}

INLINE float vec_largest(vec x)
{
    return _mm512_reduce_max_ps(x);
}

INLINE void vec_sum_four(float sums[4], const vec x[4])
{
    vec low = _mm512_unpacklo_ps(x[0], x[1]) + _mm512_unpackhi_ps(x[0], x[1]);
    vec high = _mm512_unpacklo_ps(x[2], x[3]) + _mm512_unpackhi_ps(x[2], x[3]);
    vec quads = _mm512_shuffle_ps(low, high, 0x44) + _mm512_shuffle_ps(low, high, 0xee);
    __m256 halves = _mm512_castps512_ps256(quads) + _mm512_extractf32x8_ps(quads, 1);
    _mm_storeu_ps(sums, _mm256_castps256_ps128(halves) + _mm256_extractf128_ps(halves, 1));
}

/* Each round interleaves the first half of the rows with the second, which rotates the bits of an element's
 * (row, column) by one. */
INLINE void vec_transpose(vec rows[LANES])
{
    const __m512i low = _mm512_setr_epi32(0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
    const __m512i high = _mm512_setr_epi32(8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31);
    UNROLL
    for (size_t round = 0; round < 4; round++) {
        vec mixed[LANES];
        UNROLL
        for (size_t i = 0; i < LANES / 2; i++) {
            mixed[2 * i] = _mm512_permutex2var_ps(rows[i], low, rows[i + LANES / 2]);
            mixed[2 * i + 1] = _mm512_permutex2var_ps(rows[i], high, rows[i + LANES / 2]);
        }
        UNROLL
        for (size_t i = 0; i < LANES; i++)
            rows[i] = mixed[i];
    }
}

INLINE void vec_split_pairs(vec pairs, ll_format format, vec *first, vec *second)
{
    __m512i bits = _mm512_castps_si512(pairs);
    if (format == LL_BF16) {
        *first = _mm512_castsi512_ps(_mm512_slli_epi32(bits, 16));
        *second = _mm512_castsi512_ps(_mm512_and_si512(bits, _mm512_set1_epi32(~0xffff)));
        return;
    }
    const __m512i evens_then_odds =
        _mm512_set_epi16(31, 29, 27, 25, 23, 21, 19, 17, 15, 13, 11, 9, 7, 5, 3, 1, 30, 28, 26, 24, 22, 20,
                         18, 16, 14, 12, 10, 8, 6, 4, 2, 0);
    __m512i sorted = _mm512_permutexvar_epi16(evens_then_odds, bits);
    *first = _mm512_cvtph_ps(_mm512_castsi512_si256(sorted));
    *second = _mm512_cvtph_ps(_mm512_extracti64x4_epi64(sorted, 1));
}

#endif
