/* One value between f32 and the two 16-bit formats, in portable C. Narrowing rounds to nearest even. */
#ifndef LL_OPS_HALF_H
#define LL_OPS_HALF_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "ops/format.h"

static inline float ll_float_from_bits(uint32_t bits)
{
    float value = 0;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static inline uint32_t ll_float_bits(float value)
{
    uint32_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static inline float ll_from_bf16(uint16_t half)
{
    return ll_float_from_bits((uint32_t)half << 16);
}

static inline uint16_t ll_to_bf16(float value)
{
    uint32_t bits = ll_float_bits(value);
    if ((bits & 0x7fffffff) > 0x7f800000)
        return (uint16_t)(bits >> 16 | 0x40);
    return (uint16_t)((bits + 0x7fff + (bits >> 16 & 1)) >> 16);
}

static inline float ll_from_f16(uint16_t half)
{
    uint32_t sign = (half & 0x8000U) << 16;
    uint32_t magnitude = half & 0x7fffU;
    if (magnitude >= 0x7c00)
        return ll_float_from_bits(sign | 0x7f800000 | magnitude << 13);
    if (magnitude < 0x400)
        return ll_float_from_bits(sign | ll_float_bits((float)magnitude * 0x1p-24F));
    return ll_float_from_bits(sign | ((magnitude << 13) + (112U << 23)));
}

static inline uint16_t ll_to_f16(float value)
{
    uint32_t sign = ll_float_bits(value) >> 16 & 0x8000;
    uint32_t magnitude = ll_float_bits(value) & 0x7fffffff;
    if (magnitude >= 0x47800000)
        return (uint16_t)(sign | (magnitude > 0x7f800000 ? 0x7e00 : 0x7c00));
    /* Beside 0.5, an f32's last place is a subnormal f16's, so the addition does the rounding. */
    if (magnitude < 0x38800000)
        return (uint16_t)(sign | (ll_float_bits(ll_float_from_bits(magnitude) + 0.5F) - 0x3f000000));
    return (uint16_t)(sign | (magnitude - (112U << 23) + 0xfff + (magnitude >> 13 & 1)) >> 13);
}

/* Element `index` of an array in a float format. */
static inline float ll_load(const void *array, ll_format format, size_t index)
{
    if (format == LL_F32)
        return ((const float *)array)[index];
    uint16_t half = ((const uint16_t *)array)[index];
    return format == LL_F16 ? ll_from_f16(half) : ll_from_bf16(half);
}

static inline void ll_store(void *array, ll_format format, size_t index, float value)
{
    if (format == LL_F32)
        ((float *)array)[index] = value;
    else
        ((uint16_t *)array)[index] = format == LL_F16 ? ll_to_f16(value) : ll_to_bf16(value);
}

#endif
