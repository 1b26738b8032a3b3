/* One value between f32 and the two 16-bit formats, in portable C. Narrowing rounds to nearest even. */
#ifndef LL_OPS_HALF_H
#define LL_OPS_HALF_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "ops/format.h"
#include "ops/minifloat.h"

static inline float ll_from_bf16(uint16_t half)
{
    return ll_float_from_bits((uint32_t)half << 16);
}

/* Not ?:, which the compiler would make a branch, and so not vectorize. */
static inline uint32_t ll_either(bool condition, uint32_t then, uint32_t otherwise)
{
    return otherwise ^ ((then ^ otherwise) & -(uint32_t)condition);
}

static inline uint16_t ll_to_bf16(float value)
{
    uint32_t bits = ll_float_bits(value);
    bool is_nan = (bits & 0x7fffffff) > 0x7f800000;
    uint32_t rounded = bits + 0x7fff + (bits >> 16 & 1);
    return (uint16_t)(ll_either(is_nan, bits | 0x400000, rounded) >> 16);
}

static inline float ll_from_f16(uint16_t half)
{
    int32_t magnitude = half & 0x7fff;
    uint32_t bits = ((uint32_t)magnitude << 13) + (112U << 23);
    bits = ll_either(magnitude < 0x400, ll_float_bits((float)magnitude * 0x1p-24F), bits);
    return ll_float_from_bits((half & 0x8000U) << 16 | ll_either(magnitude >= 0x7c00, 0x7f800000, 0) | bits);
}

static inline uint16_t ll_to_f16(float value)
{
    uint32_t magnitude = ll_float_bits(value) & 0x7fffffff;
    uint32_t normal = (magnitude - (112U << 23) + 0xfff + (magnitude >> 13 & 1)) >> 13;
    /* Beside 0.5, an f32's last place is a subnormal f16's, so the addition does the rounding. */
    uint32_t subnormal = ll_float_bits(ll_float_from_bits(magnitude) + 0.5F) - 0x3f000000;
    uint32_t beyond = ll_either(magnitude > 0x7f800000, 0x7e00, 0x7c00);
    uint32_t bits =
        ll_either(magnitude >= 0x47800000, beyond, ll_either(magnitude < 0x38800000, subnormal, normal));
    return (uint16_t)((ll_float_bits(value) >> 16 & 0x8000) | bits);
}

/* Element `index` of an array in a float format, or in fp8 without scales. */
static inline float ll_load(const void *array, ll_format format, size_t index)
{
    if (format == LL_F32)
        return ((const float *)array)[index];
    if (format == LL_FP8)
        return ll_from_e4m3(((const uint8_t *)array)[index]);
    uint16_t half = ((const uint16_t *)array)[index];
    return format == LL_F16 ? ll_from_f16(half) : ll_from_bf16(half);
}

static inline void ll_store(void *array, ll_format format, size_t index, float value)
{
    if (format == LL_F32)
        ((float *)array)[index] = value;
    else if (format == LL_FP8)
        ((uint8_t *)array)[index] = ll_to_e4m3(value);
    else
        ((uint16_t *)array)[index] = format == LL_F16 ? ll_to_f16(value) : ll_to_bf16(value);
}

#endif
