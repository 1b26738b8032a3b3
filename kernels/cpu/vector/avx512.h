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

#include "kernels/cpu/vector/x86.h"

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

INLINE vec from_e4m3(__m128i bytes)
{
    __m256i moved = _mm256_slli_epi16(_mm256_cvtepi8_epi16(bytes), E4M3_SHIFT);
    return _mm512_cvtph_ps(_mm256_and_si256(moved, _mm256_set1_epi16(E4M3_MASK))) * (float)E4M3_FACTOR;
}

INLINE vec vec_all_halves(uint16_t f16)
{
    return _mm512_cvtph_ps(_mm256_set1_epi16((int16_t)f16));
}

INLINE vec vec_all(float value)
{
    return _mm512_set1_ps(value);
}

INLINE vec vec_load(const void *from, ll_format format)
{
    if (format == LL_INT8)
        return _mm512_cvtepi32_ps(_mm512_cvtepi8_epi32(_mm_loadu_si128(from)));
    if (format == LL_FP8)
        return from_e4m3(_mm_loadu_si128(from));
    return format == LL_F32 ? _mm512_loadu_ps(from) : from_halves(_mm256_loadu_si256(from), format);
}

INLINE vec vec_load_few(const void *from, ll_format format, size_t count)
{
    if (format == LL_F32)
        return _mm512_maskz_loadu_ps(first_lanes(count), from);
    if (format == LL_FP8)
        return from_e4m3(_mm_maskz_loadu_epi8(first_lanes(count), from));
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

/* Transposes each square of 4 x 4 where it lies, and then the squares themselves. */
INLINE void vec_transpose(vec rows[LANES])
{
    vec squares[LANES];
    UNROLL
    for (size_t i = 0; i < LANES; i += 4) {
        vec low[] = {_mm512_unpacklo_ps(rows[i], rows[i + 1]), _mm512_unpacklo_ps(rows[i + 2], rows[i + 3])};
        vec high[] = {_mm512_unpackhi_ps(rows[i], rows[i + 1]), _mm512_unpackhi_ps(rows[i + 2], rows[i + 3])};
        squares[i] = _mm512_shuffle_ps(low[0], low[1], 0x44);
        squares[i + 1] = _mm512_shuffle_ps(low[0], low[1], 0xee);
        squares[i + 2] = _mm512_shuffle_ps(high[0], high[1], 0x44);
        squares[i + 3] = _mm512_shuffle_ps(high[0], high[1], 0xee);
    }
    UNROLL
    for (size_t i = 0; i < 4; i++) {
        const vec *in = squares + i;
        vec even[] = {_mm512_shuffle_f32x4(in[0], in[4], 0x88), _mm512_shuffle_f32x4(in[8], in[12], 0x88)};
        vec odd[] = {_mm512_shuffle_f32x4(in[0], in[4], 0xdd), _mm512_shuffle_f32x4(in[8], in[12], 0xdd)};
        rows[i] = _mm512_shuffle_f32x4(even[0], even[1], 0x88);
        rows[i + 4] = _mm512_shuffle_f32x4(odd[0], odd[1], 0x88);
        rows[i + 8] = _mm512_shuffle_f32x4(even[0], even[1], 0xdd);
        rows[i + 12] = _mm512_shuffle_f32x4(odd[0], odd[1], 0xdd);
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

INLINE words words_nearest(vec x)
{
    return (words)_mm512_cvtps_epi32(x);
}

INLINE words words_look_up(const int8_t table[16], words bytes)
{
    return (words)_mm512_shuffle_epi8(_mm512_broadcast_i32x4(_mm_loadu_si128((const void *)table)),
                                      (__m512i)bytes);
}

INLINE words words_dot(const words w[2], words first, words second, int16_t factor)
{
    __m512i pairs = _mm512_add_epi16(_mm512_maddubs_epi16((__m512i)w[0], (__m512i)first),
                                     _mm512_maddubs_epi16((__m512i)w[1], (__m512i)second));
    return (words)_mm512_madd_epi16(pairs, _mm512_set1_epi16(factor));
}

INLINE vec vec_spread_scales(const void *from, ll_scale_type type, const uint8_t spread[2 * LANES])
{
    __m256i halves = _mm256_shuffle_epi8(_mm256_broadcastq_epi64(_mm_loadl_epi64(from)),
                                         _mm256_loadu_si256((const void *)spread));
    if (type == LL_SCALE_E8M0)
        return _mm512_castsi512_ps(_mm512_slli_epi32(_mm512_cvtepu16_epi32(halves), 15));
    return _mm512_cvtph_ps(type == LL_SCALE_E4M3 ? _mm256_srli_epi16(halves, 8 - E4M3_SHIFT) : halves);
}

#endif
