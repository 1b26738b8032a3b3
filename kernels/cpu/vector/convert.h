/* Vector kernels that move elements between formats and layouts. */
#ifndef LL_KERNELS_CPU_VECTOR_CONVERT_H
#define LL_KERNELS_CPU_VECTOR_CONVERT_H

#include "kernels/cpu/vector/vector.h"
#include "ops/half.h"

/* Widens `count` vectors that lie a stride apart, and returns how far it has fetched. */
INLINE const char *widen_strip(float *to, size_t to_stride, const char *from, size_t from_stride,
                               size_t count, ll_format format, const char *ahead)
{
    size_t bytes = ll_element_bytes(format);
    size_t i = 0;
    for (; i + 4 <= count; i += 4, ahead += 2 * bytes * LANES) {
        for (size_t offset = 0; offset < 2 * bytes * LANES; offset += LL_LINE_BYTES)
            ll_prefetch(ahead + offset);
        UNROLL
        for (size_t j = 0; j < 4; j++)
            vec_store(to + (i + j) * to_stride, vec_load(from + (i + j) * from_stride * bytes, format));
    }
    for (; i < count; i++)
        vec_store(to + i * to_stride, vec_load(from + i * from_stride * bytes, format));
    return ahead;
}

/* A dense matrix is one long strip. Any other goes a column of vectors at a time, since a page of keys is
 * many short rows. */
INLINE void widen_as(float *to, size_t to_stride, ll_matrix from, ll_format format, const char *ahead)
{
    size_t bytes = ll_element_bytes(format);
    const char *data = from.elements.data;
    size_t left = from.columns % LANES;
    size_t whole = from.columns - left;
    if (whole == from.stride && whole == to_stride) {
        widen_strip(to, LANES, data, LANES, from.rows * whole / LANES, format, ahead);
        return;
    }
    for (size_t k = 0; k < whole; k += LANES)
        ahead = widen_strip(to + k, to_stride, data + k * bytes, from.stride, from.rows, format, ahead);
    for (size_t row = 0; left > 0 && row < from.rows; row++)
        vec_store_few(to + row * to_stride + whole,
                      vec_load_few(data + (row * from.stride + whole) * bytes, format, left), left);
}

static TARGET void widen(float *to, size_t to_stride, const ll_matrix *from, const void *ahead)
{
    if (from->elements.format == LL_F32)
        widen_as(to, to_stride, *from, LL_F32, ahead);
    else if (from->elements.format == LL_F16)
        widen_as(to, to_stride, *from, LL_F16, ahead);
    else if (from->elements.format == LL_FP8)
        widen_as(to, to_stride, *from, LL_FP8, ahead);
    else
        widen_as(to, to_stride, *from, LL_BF16, ahead);
}

/* One vector's bytes from each of LANES rows. 16-bit elements move in pairs, which halves the shuffles. */
INLINE void transpose_square(float *to, size_t to_stride, const char *from, size_t row_bytes,
                             ll_format format)
{
    vec square[LANES];
    UNROLL
    for (size_t i = 0; i < LANES; i++)
        square[i] = vec_load(from + i * row_bytes, LL_F32);
    vec_transpose(square);
    UNROLL
    for (size_t i = 0; i < LANES; i++) {
        if (format == LL_F32) {
            vec_store(to + i * to_stride, square[i]);
            continue;
        }
        vec first;
        vec second;
        vec_split_pairs(square[i], format, &first, &second);
        vec_store(to + 2 * i * to_stride, first);
        vec_store(to + (2 * i + 1) * to_stride, second);
    }
}

INLINE void transpose_as(float *to, size_t to_stride, ll_matrix from, ll_format format)
{
    size_t bytes = ll_element_bytes(format);
    size_t step = sizeof(vec) / bytes;
    size_t whole_rows = from.rows / LANES * LANES;
    size_t whole_columns = from.columns / step * step;
    for (size_t row = 0; row < whole_rows; row += LANES)
        for (size_t k = 0; k < whole_columns; k += step)
            transpose_square(to + k * to_stride + row, to_stride,
                             (const char *)from.elements.data + (row * from.stride + k) * bytes,
                             from.stride * bytes, format);
    for (size_t row = whole_columns < from.columns ? 0 : whole_rows; row < from.rows; row++)
        for (size_t k = row < whole_rows ? whole_columns : 0; k < from.columns; k++)
            to[k * to_stride + row] = ll_load(from.elements.data, format, row * from.stride + k);
}

static TARGET void transpose(float *to, size_t to_stride, const ll_matrix *from)
{
    if (from->elements.format == LL_F32)
        transpose_as(to, to_stride, *from, LL_F32);
    else if (from->elements.format == LL_F16)
        transpose_as(to, to_stride, *from, LL_F16);
    else
        transpose_as(to, to_stride, *from, LL_BF16);
}

/* Only f16 needs an instruction that the compiler will not find by itself. */
static TARGET void narrow(void *to, ll_format format, const float *from, size_t count)
{
    size_t i = 0;
    for (; format == LL_F16 && i + LANES <= count; i += LANES)
        vec_store_f16((uint16_t *)to + i, vec_load(from + i, LL_F32));
    for (; i < count; i++)
        ll_store(to, format, i, from[i]);
}

#endif
