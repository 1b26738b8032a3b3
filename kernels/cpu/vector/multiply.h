/* The vector kernel for many rows: a tile of c stays in registers, and gains one outer product a step. */
#ifndef LL_KERNELS_CPU_VECTOR_MULTIPLY_H
#define LL_KERNELS_CPU_VECTOR_MULTIPLY_H

#include "kernels/cpu/vector/vector.h"

enum {
    TILE_COLUMNS = TILE_VECTORS * LANES
};

/* Its columns are TILE_COLUMNS, or else at most LANES. */
typedef struct tile_shape {
    size_t rows, vectors, columns;
    ll_format format; /* of b */
} tile_shape;

typedef struct operands {
    const float *a;
    const char *b[TILE_VECTORS]; /* each vector of b's first row */
    size_t a_stride, b_row_bytes;
} operands;

INLINE void clear_tile(vec sums[][TILE_VECTORS], tile_shape shape)
{
    UNROLL
    for (size_t row = 0; row < shape.rows; row++) {
        UNROLL
        for (size_t i = 0; i < shape.vectors; i++)
            sums[row][i] = vec_all(0);
    }
}

/* The steps from `k` on, with so many prefetches in each. */
INLINE void add_stretch(vec sums[][TILE_VECTORS], const operands *from, size_t k, ll_fetch_run stretch,
                        size_t prefetches, tile_shape shape)
{
    const float *a = from->a + k;
    const float *end = a + stretch.steps;
    size_t b_offset = k * from->b_row_bytes;
    size_t ahead = 0;
    do {
        for (size_t i = 0; i < prefetches; i++)
            ll_prefetch(stretch.address + ahead + i * LL_LINE_BYTES);
        vec b[TILE_VECTORS];
        UNROLL
        for (size_t i = 0; i < shape.vectors; i++)
            b[i] = vec_get(from->b[i] + b_offset, shape.format, 0, shape.columns);
        UNROLL
        for (size_t row = 0; row < shape.rows; row++) {
            vec factor = vec_all(a[row * from->a_stride]);
            UNROLL
            for (size_t i = 0; i < shape.vectors; i++)
                sums[row][i] = vec_fma(factor, b[i], sums[row][i]);
        }
        b_offset += from->b_row_bytes;
        ahead += stretch.pace;
    } while (++a < end);
}

INLINE void add_products(vec sums[][TILE_VECTORS], const operands *from, size_t depth,
                         ll_lookahead *lookahead, tile_shape shape)
{
    /* A short tile goes through memory faster than a line a step. */
    size_t prefetches = shape.rows < LL_TILE_ROWS - 1 ? 2 : 1;
    size_t k = 0;
    while (k < depth && ll_lookahead_is_busy(lookahead)) {
        ll_fetch_run stretch = ll_lookahead_take(lookahead, depth - k);
        add_stretch(sums, from, k, stretch, prefetches, shape);
        k += stretch.steps;
    }
    if (k < depth)
        add_stretch(sums, from, k, (ll_fetch_run){.steps = depth - k}, 0, shape);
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
    operands from = {.a = tile->a, .a_stride = tile->a_stride, .b_row_bytes = tile->b_stride * sizeof(float)};
    UNROLL
    for (size_t i = 0; i < shape.vectors; i++)
        from.b[i] = (const char *)(tile->b + i * LANES);
    vec sums[LL_TILE_ROWS][TILE_VECTORS];
    clear_tile(sums, shape);
    add_products(sums, &from, tile->depth, lookahead, shape);
    store_tile(sums, tile, shape);
}

APART void multiply_full_tile(const ll_product *tile, ll_lookahead *lookahead)
{
    multiply_tile(tile, lookahead, (tile_shape){LL_TILE_ROWS, TILE_VECTORS, TILE_COLUMNS, LL_F32});
}

/* The unrolled loop leaves a version for each number of rows. */
INLINE void multiply_tile_of_width(const ll_product *tile, ll_lookahead *lookahead, size_t vectors,
                                   size_t columns)
{
    size_t wanted = tile->rows;
    UNROLL
    for (size_t rows = 1; rows <= LL_TILE_ROWS; rows++)
        if (rows == wanted)
            multiply_tile(tile, lookahead, (tile_shape){rows, vectors, columns, LL_F32});
}

APART void multiply_short_tile(const ll_product *tile, ll_lookahead *lookahead)
{
    multiply_tile_of_width(tile, lookahead, TILE_VECTORS, TILE_COLUMNS);
}

APART void multiply_narrow_tile(const ll_product *tile, ll_lookahead *lookahead)
{
    multiply_tile_of_width(tile, lookahead, 1, tile->columns);
}

/* The last two tiles share their rows evenly, since a tile of one or two rows cannot keep the units busy. */
static void take_rows(ll_product *tile, const ll_product *product, size_t first)
{
    size_t left = product->rows - first;
    tile->rows = left <= LL_TILE_ROWS ? left : ll_min((left + 1) / 2, LL_TILE_ROWS);
    tile->a = product->a + first * product->a_stride;
    tile->c = product->c + first * product->c_stride;
    for (size_t row = 0; product->c_is_cold && row < tile->rows; row++)
        for (size_t column = 0; column < product->columns; column += LL_LINE_BYTES / sizeof(float))
            ll_prefetch(tile->c + row * tile->c_stride + column);
}

static TARGET void multiply(const ll_product *product, ll_lookahead *lookahead)
{
    ll_product tile = *product;
    for (size_t row = 0; row < product->rows; row += tile.rows) {
        take_rows(&tile, product, row);
        for (size_t column = 0; column < product->columns; column += tile.columns, tile.c += tile.columns) {
            size_t left = product->columns - column;
            tile.columns = left >= TILE_COLUMNS ? TILE_COLUMNS : ll_min(left, LANES);
            tile.b = product->b + column;
            if (tile.columns < TILE_COLUMNS)
                multiply_narrow_tile(&tile, lookahead);
            else if (tile.rows < LL_TILE_ROWS)
                multiply_short_tile(&tile, lookahead);
            else
                multiply_full_tile(&tile, lookahead);
        }
    }
}

#endif
