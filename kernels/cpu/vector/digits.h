/* A row of x as the 4-bit kernel takes it. Bytes multiply four times as fast as floats, so each 8 elements
 * become a scale and whole numbers of two bytes: a high digit and a low one. That keeps 15 bits of the
 * largest.
 *
 * A lane holds those 8, as it holds 8 weights, whose even ones are in the low halves of its bytes. */
#ifndef LL_KERNELS_CPU_VECTOR_DIGITS_H
#define LL_KERNELS_CPU_VECTOR_DIGITS_H

#include "kernels/cpu/vector/vector.h"

enum {
    LANE_WEIGHTS = 8,
    NIBBLE_STEP = LANE_WEIGHTS * LANES,
    LARGEST_NUMBER = 127 * 256 + 127,
    E2M1_OFFSET = 12 /* twice an E2M1, plus this, is a byte without a sign */
};

typedef struct __attribute__((packed, may_alias)) digits {
    words high[2], low[2]; /* of the even elements, and of the odd */
    words bias;            /* takes the weights' offset out of a lane's sum */
    vec scale;
} digits;

_Static_assert(sizeof(digits) == 6 * sizeof(vec) && 128 % NIBBLE_STEP == 0,
               "ll_digits_floats counts on both");

INLINE bool has_e2m1(ll_format format)
{
    return format == LL_NVFP4 || format == LL_MXFP4;
}

/* Element i of every lane goes to elements[i]. Vectors of 4 take two squares for that. */
INLINE void load_lanes(vec elements[], const float *x, size_t count)
{
    UNROLL
    for (size_t first = 0; first < LANE_WEIGHTS; first += LANES) {
        UNROLL
        for (size_t lane = 0; lane < LANES; lane++)
            elements[first + lane] = lane * LANE_WEIGHTS < count
                                         ? vec_get(x + lane * LANE_WEIGHTS, LL_F32, first, LANE_WEIGHTS)
                                         : vec_all(0);
        vec_transpose(elements + first);
    }
}

INLINE void split_step(digits *to, const float *x, size_t count, int32_t offset)
{
    vec elements[LANES + LANE_WEIGHTS];
    load_lanes(elements, x, count);
    vec peak = vec_all(0x1p-100F);
    vec poison = vec_all(0); /* a NaN or an infinity must reach the result */
    UNROLL
    for (size_t i = 0; i < LANE_WEIGHTS; i++) {
        peak = vec_max((vec)((words)elements[i] & 0x7fffffff), peak);
        poison = vec_fma(elements[i], vec_all(0), poison);
    }
    vec factor = (float)LARGEST_NUMBER / peak;
    unsigned_words high[2] = {{0}};
    unsigned_words low[2] = {{0}};
    unsigned_words sum = {0};
    UNROLL
    for (size_t i = 0; i < LANE_WEIGHTS; i++) {
        unsigned_words number = (unsigned_words)words_nearest(elements[i] * factor);
        high[i % 2] |= ((number + 128) >> 8 & 0xff) << i / 2 * 8;
        low[i % 2] |= (number & 0xff) << i / 2 * 8;
        sum += number;
    }
    *to = (digits){{(words)high[0], (words)high[1]},
                   {(words)low[0], (words)low[1]},
                   (words)(sum * (uint32_t)-offset),
                   vec_fma(peak, vec_all(1.0F / LARGEST_NUMBER), poison)};
}

static TARGET void split_digits(float *to, const float *x, size_t count, ll_format format)
{
    for (size_t k = 0; k < count; k += NIBBLE_STEP)
        split_step((digits *)to + k / NIBBLE_STEP, x + k, count - k, has_e2m1(format) ? E2M1_OFFSET : 8);
}

#endif
