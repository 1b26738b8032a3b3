/* Vectors of 8 floats, with AVX2, FMA and F16C. vector.h states what each function does. */
#ifndef LL_KERNELS_CPU_VECTOR_AVX2_H
#define LL_KERNELS_CPU_VECTOR_AVX2_H

#include <immintrin.h>
#include <string.h>

#define VECTOR_NAME "avx2"
#define TARGET __attribute__((target("avx2,fma,f16c")))

typedef __m256 vec;

/* Of the 16 registers, 12 hold a tile's sums. */
enum {
    LANES = 8,
    TILE_VECTORS = 2,
    DOT_ROWS = 3
};

#include "kernels/cpu/vector/x86.h"

INLINE __m256i first_lanes(size_t count)
{
    return _mm256_cmpgt_epi32(_mm256_set1_epi32((int)count), _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
}

INLINE vec vec_all(float value)
{
    return _mm256_set1_ps(value);
}

INLINE vec vec_all_halves(uint16_t f16)
{
    return _mm256_cvtph_ps(_mm_set1_epi16((int16_t)f16));
}

INLINE vec vec_load(const void *from, ll_format format)
{
    if (format == LL_F32)
        return _mm256_loadu_ps(from);
    if (format == LL_INT8)
        return _mm256_cvtepi32_ps(_mm256_cvtepi8_epi32(_mm_loadl_epi64(from)));
    if (format == LL_FP8) {
        __m128i moved = _mm_slli_epi16(_mm_cvtepi8_epi16(_mm_loadl_epi64(from)), E4M3_SHIFT);
        return _mm256_cvtph_ps(_mm_and_si128(moved, _mm_set1_epi16(E4M3_MASK))) * (float)E4M3_FACTOR;
    }
    __m128i halves = _mm_loadu_si128(from);
    if (format == LL_F16)
        return _mm256_cvtph_ps(halves);
    return _mm256_castsi256_ps(_mm256_slli_epi32(_mm256_cvtepu16_epi32(halves), 16));
}

INLINE vec vec_load_few(const void *from, ll_format format, size_t count)
{
    if (format == LL_F32)
        return _mm256_maskload_ps(from, first_lanes(count));
    uint16_t halves[LANES] = {0};
    memcpy(halves, from, count * ll_element_bytes(format));
    return vec_load(halves, format);
}

INLINE void vec_store(float *to, vec x)
{
    _mm256_storeu_ps(to, x);
}

INLINE void vec_store_few(float *to, vec x, size_t count)
{
    _mm256_maskstore_ps(to, first_lanes(count), x);
}

INLINE void vec_store_f16(uint16_t *to, vec x)
{
    _mm_storeu_si128((__m128i *)to, _mm256_cvtps_ph(x, _MM_FROUND_TO_NEAREST_INT));
}

INLINE vec vec_fma(vec a, vec b, vec c)
{
    return _mm256_fmadd_ps(a, b, c);
}

INLINE vec vec_max(vec a, vec b)
{
    return _mm256_max_ps(a, b);
}

INLINE vec vec_if_less(vec a, vec b, vec then, vec otherwise)
{
    return _mm256_blendv_ps(otherwise, then, _mm256_cmp_ps(a, b, _CMP_LT_OQ));
}

INLINE vec vec_round(vec x)
{
    return _mm256_cvtepi32_ps(_mm256_cvtps_epi32(x));
}

INLINE vec vec_ldexp(vec x, vec exponent)
{
    return x * _mm256_castsi256_ps(_mm256_slli_epi32(_mm256_cvtps_epi32(exponent + 127), 23));
}

INLINE float vec_sum(vec x)
{
    x += _mm256_permute2f128_ps(x, x, 1);
    x += _mm256_permute_ps(x, 0x4e);
    return x[0] + x[1];
}

INLINE float vec_largest(vec x)
{
    x = vec_max(x, _mm256_permute2f128_ps(x, x, 1));
    x = vec_max(x, _mm256_permute_ps(x, 0x4e));
    return vec_max(x, _mm256_permute_ps(x, 0xb1))[0];
}

INLINE void vec_sum_four(float sums[4], const vec x[4])
{
    vec halves = _mm256_hadd_ps(_mm256_hadd_ps(x[0], x[1]), _mm256_hadd_ps(x[2], x[3]));
    _mm_storeu_ps(sums, _mm256_castps256_ps128(halves) + _mm256_extractf128_ps(halves, 1));
}

/* Transposes each quarter of 4 x 4 where it lies, and then swaps the two off the diagonal. */
INLINE void vec_transpose(vec rows[LANES])
{
    vec quarters[LANES];
    UNROLL
    for (size_t i = 0; i < LANES; i += 4) {
        vec low[] = {_mm256_unpacklo_ps(rows[i], rows[i + 1]), _mm256_unpacklo_ps(rows[i + 2], rows[i + 3])};
        vec high[] = {_mm256_unpackhi_ps(rows[i], rows[i + 1]), _mm256_unpackhi_ps(rows[i + 2], rows[i + 3])};
        quarters[i] = _mm256_shuffle_ps(low[0], low[1], 0x44);
        quarters[i + 1] = _mm256_shuffle_ps(low[0], low[1], 0xee);
        quarters[i + 2] = _mm256_shuffle_ps(high[0], high[1], 0x44);
        quarters[i + 3] = _mm256_shuffle_ps(high[0], high[1], 0xee);
    }
    UNROLL
    for (size_t i = 0; i < 4; i++) {
        rows[i] = _mm256_permute2f128_ps(quarters[i], quarters[i + 4], 0x20);
        rows[i + 4] = _mm256_permute2f128_ps(quarters[i], quarters[i + 4], 0x31);
    }
}

INLINE void vec_split_pairs(vec pairs, ll_format format, vec *first, vec *second)
{
    __m256i bits = _mm256_castps_si256(pairs);
    __m256i low = _mm256_and_si256(bits, _mm256_set1_epi32(0xffff));
    if (format == LL_BF16) {
        *first = _mm256_castsi256_ps(_mm256_slli_epi32(bits, 16));
        *second = _mm256_castsi256_ps(_mm256_xor_si256(bits, low));
        return;
    }
    __m256i sorted = _mm256_permute4x64_epi64(_mm256_packus_epi32(low, _mm256_srli_epi32(bits, 16)), 0xd8);
    *first = _mm256_cvtph_ps(_mm256_castsi256_si128(sorted));
    *second = _mm256_cvtph_ps(_mm256_extracti128_si256(sorted, 1));
}

INLINE words words_nearest(vec x)
{
    return (words)_mm256_cvtps_epi32(x);
}

INLINE words words_look_up(const int8_t table[16], words bytes)
{
    return (words)_mm256_shuffle_epi8(_mm256_broadcastsi128_si256(_mm_loadu_si128((const void *)table)),
                                      (__m256i)bytes);
}

INLINE words words_dot(const words w[2], words first, words second, int16_t factor)
{
    __m256i pairs = _mm256_add_epi16(_mm256_maddubs_epi16((__m256i)w[0], (__m256i)first),
                                     _mm256_maddubs_epi16((__m256i)w[1], (__m256i)second));
    return (words)_mm256_madd_epi16(pairs, _mm256_set1_epi16(factor));
}

INLINE vec vec_spread_scales(const void *from, ll_scale_type type, const uint8_t spread[2 * LANES])
{
    __m128i halves = _mm_shuffle_epi8(_mm_loadl_epi64(from), _mm_loadu_si128((const void *)spread));
    if (type == LL_SCALE_E8M0)
        return _mm256_castsi256_ps(_mm256_slli_epi32(_mm256_cvtepu16_epi32(halves), 15));
    return _mm256_cvtph_ps(type == LL_SCALE_E4M3 ? _mm_srli_epi16(halves, 8 - E4M3_SHIFT) : halves);
}

#endif
