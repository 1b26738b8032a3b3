/* Vector kernels that move elements between formats and layouts. */
#ifndef LL_KERNELS_CPU_VECTOR_CONVERT_H
#define LL_KERNELS_CPU_VECTOR_CONVERT_H

#include "kernels/cpu/vector/vector.h"
#include "ops/half.h"

INLINE void widen_as(float *to, size_t to_stride, ll_matrix from, ll_format format)
{
    const char *row = from.elements.data;
    size_t row_bytes = from.stride * ll_element_bytes(format);
    for (size_t i = 0; i < from.rows; i++)
        for (size_t k = 0; k < from.columns; k += LANES)
            vec_put(to + i * to_stride, k, from.columns,
                    vec_get(row + i * row_bytes, format, k, from.columns));
}

static TARGET void widen(float *to, size_t to_stride, const ll_matrix *from)
{
    if (from->elements.format == LL_F32)
        widen_as(to, to_stride, *from, LL_F32);
    else if (from->elements.format == LL_F16)
        widen_as(to, to_stride, *from, LL_F16);
    else
        widen_as(to, to_stride, *from, LL_BF16);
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
    for (size_t row = 0; row < from.rows; row++)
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

/* The compiler vectorizes the other two formats by itself. */
static TARGET void narrow(void *to, ll_format format, const float *from, size_t count)
{
    size_t i = 0;
    for (; format == LL_F16 && i + LANES <= count; i += LANES)
        vec_store_f16((uint16_t *)to + i, vec_load(from + i, LL_F32));
    for (; i < count; i++)
        ll_store(to, format, i, from[i]);
}

#endif
