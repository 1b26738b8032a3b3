/* The vector kernel for many rows: a tile of c stays in registers, and gains one outer product a step. */
#ifndef LL_KERNELS_CPU_VECTOR_MULTIPLY_H
#define LL_KERNELS_CPU_VECTOR_MULTIPLY_H

#include "kernels/cpu/vector/vector.h"

enum {
    TILE_ROWS = 6,
    TILE_COLUMNS = TILE_VECTORS * LANES
};

/* Its columns are TILE_COLUMNS, or else at most LANES. */
typedef struct tile_shape {
    size_t rows, vectors, columns;
} tile_shape;

INLINE void add_outer_product(vec sums[][TILE_VECTORS], const ll_product *tile, size_t k, tile_shape shape)
{
    vec b[TILE_VECTORS];
    UNROLL
    for (size_t i = 0; i < shape.vectors; i++)
        b[i] = vec_get(tile->b + k * tile->b_stride, LL_F32, i * LANES, shape.columns);
    UNROLL
    for (size_t row = 0; row < shape.rows; row++) {
        vec a = vec_all(tile->a[row * tile->a_stride + k]);
        UNROLL
        for (size_t i = 0; i < shape.vectors; i++)
            sums[row][i] = vec_fma(a, b[i], sums[row][i]);
    }
}

INLINE void store_tile(vec sums[][TILE_VECTORS], const ll_product *tile, tile_shape shape)
{
    UNROLL
    for (size_t row = 0; row < shape.rows; row++) {
        float *c = tile->c + row * tile->c_stride;
        UNROLL
        for (size_t i = 0; i < shape.vectors; i++) {
            if (tile->accumulates)
                sums[row][i] += vec_get(c, LL_F32, i * LANES, shape.columns);
            vec_put(c, i * LANES, shape.columns, sums[row][i]);
        }
    }
}

INLINE void multiply_tile_as(ll_product tile, ll_lookahead *lookahead, tile_shape shape)
{
    vec sums[TILE_ROWS][TILE_VECTORS];
    UNROLL
    for (size_t row = 0; row < shape.rows; row++) {
        UNROLL
        for (size_t i = 0; i < shape.vectors; i++) {
            sums[row][i] = vec_all(0);
            ll_prefetch(tile.c + row * tile.c_stride + i * LANES);
        }
    }
    size_t steps = LL_FLOPS_PER_ADVANCE / (2 * shape.rows * shape.vectors * LANES);
    size_t k = 0;
    while (k < tile.depth) {
        bool fetching = lookahead->span < lookahead->span_count;
        size_t end = fetching ? ll_min(k + steps, tile.depth) : tile.depth;
        ll_lookahead_advance(lookahead);
        do
            add_outer_product(sums, &tile, k, shape);
        while (++k < end);
    }
    store_tile(sums, &tile, shape);
}

/* The unrolled loop leaves two versions for each number of rows. */
static TARGET void multiply_tile(const ll_product *tile, ll_lookahead *lookahead)
{
    UNROLL
    for (size_t rows = 1; rows <= TILE_ROWS; rows++) {
        if (tile->rows == rows && tile->columns == TILE_COLUMNS)
            multiply_tile_as(*tile, lookahead, (tile_shape){rows, TILE_VECTORS, TILE_COLUMNS});
        else if (tile->rows == rows)
            multiply_tile_as(*tile, lookahead, (tile_shape){rows, 1, tile->columns});
    }
}

/* The last two tiles share their rows evenly, since a tile of one or two rows cannot keep the units busy. */
static size_t next_tile_rows(size_t rows_left)
{
    if (rows_left <= TILE_ROWS)
        return rows_left;
    return ll_min((rows_left + 1) / 2, TILE_ROWS);
}

static TARGET void multiply(const ll_product *product, ll_lookahead *lookahead)
{
    ll_product tile = *product;
    for (size_t row = 0; row < product->rows; row += tile.rows) {
        tile.rows = next_tile_rows(product->rows - row);
        tile.a = product->a + row * product->a_stride;
        for (size_t column = 0; column < product->columns; column += tile.columns) {
            size_t columns_left = product->columns - column;
            tile.columns = columns_left >= TILE_COLUMNS ? TILE_COLUMNS : ll_min(columns_left, LANES);
            tile.b = product->b + column;
            tile.c = product->c + row * product->c_stride + column;
            multiply_tile(&tile, lookahead);
        }
    }
}

#endif
