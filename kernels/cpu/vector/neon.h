/* Vectors of 4 floats, with the NEON of every 64-bit Arm core. vector.h states what each function does. */
#ifndef LL_KERNELS_CPU_VECTOR_NEON_H
#define LL_KERNELS_CPU_VECTOR_NEON_H

#include <arm_neon.h>
#include <string.h>

#define VECTOR_NAME "neon"
#define TARGET

typedef float32x4_t vec;

/* Of the 32 registers, 24 hold a tile's sums. */
enum {
    LANES = 4,
    TILE_VECTORS = 4,
    DOT_ROWS = 5
};

#include "kernels/cpu/vector/vector.h"

INLINE vec widen_halves(uint16x4_t f16)
{
    return vcvt_f32_f16(vreinterpret_f16_u16(f16));
}

INLINE int16x4_t load_signed_bytes(const void *from)
{
    uint32_t bytes = 0;
    memcpy(&bytes, from, sizeof bytes);
    return vget_low_s16(vmovl_s8(vreinterpret_s8_u32(vdup_n_u32(bytes))));
}

INLINE vec vec_all(float value)
{
    return vdupq_n_f32(value);
}

INLINE vec vec_all_halves(uint16_t f16)
{
    return widen_halves(vdup_n_u16(f16));
}

INLINE vec vec_load(const void *from, ll_format format)
{
    if (format == LL_F32)
        return (vec)vld1q_u8(from);
    if (format == LL_INT8)
        return vcvtq_f32_s32(vmovl_s16(load_signed_bytes(from)));
    if (format == LL_FP8) {
        int16x4_t moved = vand_s16(vshl_n_s16(load_signed_bytes(from), E4M3_SHIFT), vdup_n_s16(E4M3_MASK));
        return widen_halves((uint16x4_t)moved) * (float)E4M3_FACTOR;
    }
    uint16x4_t halves = (uint16x4_t)vld1_u8(from);
    return format == LL_F16 ? widen_halves(halves) : (vec)vshll_n_u16(halves, 16);
}

INLINE vec vec_load_few(const void *from, ll_format format, size_t count)
{
    uint8_t bytes[sizeof(vec)] = {0};
    memcpy(bytes, from, count * ll_element_bytes(format));
    return vec_load(bytes, format);
}

INLINE void vec_store(float *to, vec x)
{
    vst1q_f32(to, x);
}

INLINE void vec_store_few(float *to, vec x, size_t count)
{
    memcpy(to, &x, count * sizeof *to);
}

INLINE void vec_store_f16(uint16_t *to, vec x)
{
    vst1_u16(to, vreinterpret_u16_f16(vcvt_f16_f32(x)));
}

INLINE vec vec_fma(vec a, vec b, vec c)
{
    return vfmaq_f32(c, a, b);
}

INLINE vec vec_if_less(vec a, vec b, vec then, vec otherwise)
{
    return vbslq_f32(vcltq_f32(a, b), then, otherwise);
}

/* Neither of the two instructions for a maximum treats a NaN so. */
INLINE vec vec_max(vec a, vec b)
{
    return vec_if_less(b, a, a, b);
}

INLINE vec vec_round(vec x)
{
    return vrndnq_f32(x);
}

INLINE vec vec_ldexp(vec x, vec exponent)
{
    return x * (vec)vshlq_n_s32(vcvtq_s32_f32(exponent + 127), 23);
}

INLINE float vec_sum(vec x)
{
    return vaddvq_f32(x);
}

INLINE float vec_largest(vec x)
{
    return vmaxvq_f32(x);
}

INLINE void vec_sum_four(float sums[4], const vec x[4])
{
    vst1q_f32(sums, vpaddq_f32(vpaddq_f32(x[0], x[1]), vpaddq_f32(x[2], x[3])));
}

INLINE void vec_transpose(vec rows[LANES])
{
    float32x4x2_t even = vzipq_f32(rows[0], rows[2]);
    float32x4x2_t odd = vzipq_f32(rows[1], rows[3]);
    UNROLL
    for (size_t i = 0; i < 2; i++) {
        rows[2 * i] = vzip1q_f32(even.val[i], odd.val[i]);
        rows[2 * i + 1] = vzip2q_f32(even.val[i], odd.val[i]);
    }
}

INLINE void vec_split_pairs(vec pairs, ll_format format, vec *first, vec *second)
{
    uint32x4_t bits = (uint32x4_t)pairs;
    *first = format == LL_BF16 ? (vec)(bits << 16) : widen_halves(vmovn_u32(bits));
    *second = format == LL_BF16 ? (vec)(bits & 0xffff0000) : widen_halves(vshrn_n_u32(bits, 16));
}

INLINE words words_nearest(vec x)
{
    return (words)vcvtnq_s32_f32(x);
}

INLINE words words_look_up(const int8_t table[16], words bytes)
{
    return (words)vqtbl1q_s8(vld1q_s8(table), (uint8x16_t)bytes);
}

INLINE words words_dot(const words w[2], words first, words second, int16_t factor)
{
    int16x8_t low = vmull_s8(vget_low_s8((int8x16_t)w[0]), vget_low_s8((int8x16_t)first));
    int16x8_t high = vmull_high_s8((int8x16_t)w[0], (int8x16_t)first);
    low = vmlal_s8(low, vget_low_s8((int8x16_t)w[1]), vget_low_s8((int8x16_t)second));
    high = vmlal_high_s8(high, (int8x16_t)w[1], (int8x16_t)second);
    return (words)vpaddlq_s16(vpaddq_s16(low, high)) * factor;
}

INLINE void unpack_nibbles(uint8_t to[32], const void *codes, const int8_t table[16])
{
    uint8x16_t bytes = vld1q_u8(codes);
    uint8x16_t even = (uint8x16_t)words_look_up(table, (words)(bytes & 0xf));
    uint8x16_t odd = (uint8x16_t)words_look_up(table, (words)(bytes >> 4));
    vst1q_u8(to, vzip1q_u8(even, odd));
    vst1q_u8(to + 16, vzip2q_u8(even, odd));
}

INLINE vec vec_spread_scales(const void *from, ll_scale_type type, const uint8_t spread[2 * LANES])
{
    uint16x4_t halves = (uint16x4_t)vtbl1_u8(vld1_u8(from), vld1_u8(spread));
    if (type == LL_SCALE_E8M0)
        return (vec)vshll_n_u16(halves, 15);
    return widen_halves(type == LL_SCALE_E4M3 ? vshr_n_u16(halves, 8 - E4M3_SHIFT) : halves);
}

#endif
