/* How a matrix of any format lies in a device's memory, and the plain way to read it.
 *
 * First come the elements, row by row, then the scales, row by row, and then the factor. None of them need be
 * aligned. A weight is its element, times its group's scale, times the factor. Of two 4-bit elements, the
 * first is in the low half of the byte, and a row starts a new byte.
 *
 *   format           element             scale
 *   fp8, fp8-block   E4M3                f32, for a row or for 128 x 128
 *   int8, q8_0       signed              f32 for a row, or f16 for 32
 *   int4, q4_0       unsigned, less 8    f16, for 128, 64 or 32
 *   nvfp4, mxfp4     E2M1                E4M3 for 16 and a factor, or E8M0 for 32
 *
 * A stack of matrices, such as a layer's experts, has all their elements, then all their scales, and then all
 * their factors, so that every row is aligned as the first is. */
#ifndef LL_OPS_ENCODED_H
#define LL_OPS_ENCODED_H

#include "ops/half.h"

/* Where one matrix's parts are, in bytes from the start of its stack. */
typedef struct ll_encoded_layout {
    uint64_t elements, scales, factor;
} ll_encoded_layout;

ll_encoded_layout ll_encoded_layout_of(ll_format format, uint64_t rows, uint64_t columns, uint64_t matrices,
                                       uint64_t index);

/* A matrix in the host's memory. */
typedef struct ll_encoded {
    ll_format format;
    ll_scaling scaling;
    size_t rows, columns, row_bytes;
    const uint8_t *elements, *scales;
    float factor; /* 1 where the format has none */
} ll_encoded;

/* Matrix `index` of the stack at `data`. */
ll_encoded ll_encoded_in(const void *data, ll_format format, size_t rows, size_t columns, size_t matrices,
                         size_t index);

static inline float ll_load_scale(const uint8_t *scales, ll_scale_type type, size_t index)
{
    float wide = 0;
    uint16_t half = 0;
    switch (type) {
    case LL_SCALE_F32:
        memcpy(&wide, scales + index * sizeof wide, sizeof wide);
        return wide;
    case LL_SCALE_F16:
        memcpy(&half, scales + index * sizeof half, sizeof half);
        return ll_from_f16(half);
    case LL_SCALE_E4M3:
        return ll_from_e4m3(scales[index]);
    case LL_SCALE_E8M0:
        return ll_from_e8m0(scales[index]);
    default:
        return 1;
    }
}

static inline void ll_store_scale(uint8_t *scales, ll_scale_type type, size_t index, float scale)
{
    uint16_t half = ll_to_f16(scale);
    if (type == LL_SCALE_F32)
        memcpy(scales + index * sizeof scale, &scale, sizeof scale);
    else if (type == LL_SCALE_F16)
        memcpy(scales + index * sizeof half, &half, sizeof half);
    else
        scales[index] = type == LL_SCALE_E4M3 ? ll_to_e4m3(scale) : (uint8_t)(ll_float_bits(scale) >> 23);
}

/* The scales of a row's groups. */
static inline const uint8_t *ll_encoded_scales(const ll_encoded *matrix, size_t row)
{
    const ll_scaling *scaling = &matrix->scaling;
    return matrix->scales +
           (scaling->rows == 1 ? row : row / scaling->rows) * scaling->groups_per_row * scaling->bytes;
}

/* Writes `count` weights of a row, from column `first` on. */
void ll_decode(float *to, const ll_encoded *matrix, size_t row, size_t first, size_t count);

#endif
