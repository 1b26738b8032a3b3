/* The vector kernel for many rows: a tile of c stays in registers, and gains one outer product a step. */
#ifndef LL_KERNELS_CPU_VECTOR_MULTIPLY_H
#define LL_KERNELS_CPU_VECTOR_MULTIPLY_H

#include "kernels/cpu/vector/vector.h"

enum {
    TILE_ROWS = LL_TILE_ROWS,
    TILE_COLUMNS = TILE_VECTORS * LANES
};

/* Its columns are TILE_COLUMNS, or else at most LANES. */
typedef struct tile_shape {
    size_t rows, vectors, columns;
} tile_shape;

INLINE void add_outer_products(vec sums[][TILE_VECTORS], const ll_product *tile, size_t k, ll_stretch stretch,
                               bool fetches, tile_shape shape)
{
    const float *a = tile->a + k;
    const float *end = a + stretch.steps;
    size_t b_offset = k * tile->b_stride;
    size_t ahead = 0;
    do {
        if (fetches)
            ll_prefetch(stretch.address + ahead);
        vec b[TILE_VECTORS];
        UNROLL
        for (size_t i = 0; i < shape.vectors; i++)
            b[i] = vec_get(tile->b + b_offset, LL_F32, i * LANES, shape.columns);
        UNROLL
        for (size_t row = 0; row < shape.rows; row++) {
            vec factor = vec_all(a[row * tile->a_stride]);
            UNROLL
            for (size_t i = 0; i < shape.vectors; i++)
                sums[row][i] = vec_fma(factor, b[i], sums[row][i]);
        }
        b_offset += tile->b_stride;
        ahead += stretch.pace;
    } while (++a < end);
}

INLINE void store_tile(vec sums[][TILE_VECTORS], const ll_product *tile, tile_shape shape)
{
    float *c = tile->c;
    size_t stride = tile->c_stride;
    bool accumulates = tile->accumulates;
    UNROLL
    for (size_t row = 0; row < shape.rows; row++, c += stride) {
        UNROLL
        for (size_t i = 0; i < shape.vectors; i++) {
            if (accumulates)
                sums[row][i] += vec_get(c, LL_F32, i * LANES, shape.columns);
            vec_put(c, i * LANES, shape.columns, sums[row][i]);
        }
    }
}

INLINE void multiply_tile(const ll_product *tile, ll_lookahead *lookahead, tile_shape shape)
{
    vec sums[TILE_ROWS][TILE_VECTORS];
    UNROLL
    for (size_t row = 0; row < shape.rows; row++) {
        UNROLL
        for (size_t i = 0; i < shape.vectors; i++)
            sums[row][i] = vec_all(0);
    }
    size_t k = 0;
    while (k < tile->depth && ll_lookahead_is_busy(lookahead)) {
        ll_stretch stretch = ll_lookahead_take(lookahead, tile->depth - k);
        add_outer_products(sums, tile, k, stretch, true, shape);
        k += stretch.steps;
    }
    if (k < tile->depth)
        add_outer_products(sums, tile, k, (ll_stretch){.steps = tile->depth - k}, false, shape);
    store_tile(sums, tile, shape);
}

/* The full tile has a function to itself, which gets it the compiler's best choice of registers. */
static TARGET __attribute__((noinline)) void multiply_full_tile(const ll_product *tile,
                                                                ll_lookahead *lookahead)
{
    multiply_tile(tile, lookahead, (tile_shape){TILE_ROWS, TILE_VECTORS, TILE_COLUMNS});
}

/* In these two, the unrolled loop leaves a version for each number of rows. */
static TARGET __attribute__((noinline)) void multiply_short_tile(const ll_product *tile,
                                                                 ll_lookahead *lookahead)
{
    size_t wanted = tile->rows;
    UNROLL
    for (size_t rows = 1; rows < TILE_ROWS; rows++)
        if (rows == wanted)
            multiply_tile(tile, lookahead, (tile_shape){rows, TILE_VECTORS, TILE_COLUMNS});
}

static TARGET __attribute__((noinline)) void multiply_narrow_tile(const ll_product *tile,
                                                                  ll_lookahead *lookahead)
{
    size_t wanted = tile->rows;
    UNROLL
    for (size_t rows = 1; rows <= TILE_ROWS; rows++)
        if (rows == wanted)
            multiply_tile(tile, lookahead, (tile_shape){rows, 1, tile->columns});
}

/* The last two tiles share their rows evenly, since a tile of one or two rows cannot keep the units busy. */
static size_t next_tile_rows(size_t rows_left)
{
    if (rows_left <= TILE_ROWS)
        return rows_left;
    return ll_min((rows_left + 1) / 2, TILE_ROWS);
}

static void fetch_rows_of_c(const ll_product *product, size_t first, size_t count)
{
    for (size_t row = first; row < first + count; row++)
        for (size_t column = 0; column < product->columns; column += LL_LINE_BYTES / sizeof(float))
            ll_prefetch(product->c + row * product->c_stride + column);
}

static TARGET void multiply(const ll_product *product, ll_lookahead *lookahead)
{
    ll_product tile = *product;
    for (size_t row = 0; row < product->rows; row += tile.rows) {
        tile.rows = next_tile_rows(product->rows - row);
        tile.a = product->a + row * product->a_stride;
        if (product->c_is_cold)
            fetch_rows_of_c(product, row, tile.rows);
        for (size_t column = 0; column < product->columns; column += tile.columns) {
            size_t columns_left = product->columns - column;
            tile.columns = columns_left >= TILE_COLUMNS ? TILE_COLUMNS : ll_min(columns_left, LANES);
            tile.b = product->b + column;
            tile.c = product->c + row * product->c_stride + column;
            if (tile.columns < TILE_COLUMNS)
                multiply_narrow_tile(&tile, lookahead);
            else if (tile.rows < TILE_ROWS)
                multiply_short_tile(&tile, lookahead);
            else
                multiply_full_tile(&tile, lookahead);
        }
    }
}

#endif
