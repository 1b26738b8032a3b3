/* The vector kernel for a few queries: multiply.h's tiles, with b widened in registers from the cache's
 * pages. A panel would cost more to fill than these few rows cost to multiply. */
#ifndef LL_KERNELS_CPU_VECTOR_PAGED_H
#define LL_KERNELS_CPU_VECTOR_PAGED_H

#include "kernels/cpu/vector/multiply.h"

INLINE void multiply_paged_tile_as(const ll_product *tile, const ll_strips *strips, size_t column,
                                   ll_lookahead *lookahead, tile_shape shape)
{
    size_t bytes = ll_element_bytes(shape.format);
    size_t depth = strips->are_rows ? LL_STRIP : tile->depth;
    vec sums[LL_TILE_ROWS][TILE_VECTORS];
    clear_tile(sums, shape);
    for (size_t k = 0; k < tile->depth; k += depth) {
        operands from = {.a = tile->a + k, .a_stride = tile->a_stride, .b_row_bytes = tile->b_stride * bytes};
        UNROLL
        for (size_t i = 0; i < TILE_VECTORS; i++) {
            size_t first = column + i * LANES;
            from.b[i] = strips->are_rows ? strips->starts[k / LL_STRIP] + first * bytes
                                         : strips->starts[first / LL_STRIP] + first % LL_STRIP * bytes;
        }
        add_products(sums, &from, depth, lookahead, shape);
    }
    store_tile(sums, tile, shape);
}

/* The unrolled loop leaves a version for each number of rows. */
INLINE void multiply_paged_tile_in(const ll_product *tile, const ll_strips *strips, size_t column,
                                   ll_lookahead *lookahead, ll_format format)
{
    size_t wanted = tile->rows;
    UNROLL
    for (size_t rows = 1; rows <= LL_TILE_ROWS; rows++)
        if (rows == wanted)
            multiply_paged_tile_as(tile, strips, column, lookahead,
                                   (tile_shape){rows, TILE_VECTORS, TILE_COLUMNS, format});
}

APART void multiply_paged_tile(const ll_product *tile, const ll_strips *strips, size_t column,
                               ll_lookahead *lookahead)
{
    if (strips->format == LL_F32)
        multiply_paged_tile_in(tile, strips, column, lookahead, LL_F32);
    else if (strips->format == LL_F16)
        multiply_paged_tile_in(tile, strips, column, lookahead, LL_F16);
    else if (strips->format == LL_FP8)
        multiply_paged_tile_in(tile, strips, column, lookahead, LL_FP8);
    else
        multiply_paged_tile_in(tile, strips, column, lookahead, LL_BF16);
}

static TARGET void multiply_paged(const ll_product *product, const ll_strips *strips, ll_lookahead *lookahead)
{
    ll_product tile = *product;
    for (size_t row = 0; row < product->rows; row += tile.rows) {
        take_rows(&tile, product, row);
        for (size_t column = 0; column < product->columns; column += TILE_COLUMNS, tile.c += TILE_COLUMNS)
            multiply_paged_tile(&tile, strips, column, lookahead);
    }
}

#endif
