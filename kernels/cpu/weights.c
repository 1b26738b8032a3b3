/* The vector kernels take quantized rows that are whole runs of 32. Others go through the plain decoder. */
#include "kernels/cpu/weights.h"

enum {
    SQUARE = 64,
    CHUNK = 1024
};

ll_encoded ll_job_matrix(const ll_job *job, size_t rows, size_t columns, size_t matrices, size_t index)
{
    return ll_encoded_in(job->launch->weights[0], job->launch->op.weight_formats[0], rows, columns, matrices,
                         index);
}

static bool is_float(const ll_encoded *matrix)
{
    return matrix->scaling.type == LL_NO_SCALE;
}

static bool is_vectorized(const ll_kernel_set *set, const ll_encoded *matrix)
{
    return !is_float(matrix) && set->dot_encoded && matrix->columns % LL_ENCODED_RUN == 0;
}

static ll_matrix floats_of(const ll_block *block)
{
    const ll_encoded *matrix = block->matrix;
    ll_elements all = {matrix->elements, matrix->format};
    return (ll_matrix){ll_elements_from(all, block->row * matrix->columns + block->column), block->rows,
                       block->columns, matrix->columns};
}

void ll_weights_widen(const ll_kernel_set *set, float *to, size_t to_stride, const ll_block *from)
{
    if (is_float(from->matrix)) {
        ll_matrix floats = floats_of(from);
        set->widen(to, to_stride, &floats, floats.elements.data);
    } else if (set->decode && (from->column | from->columns) % LL_ENCODED_RUN == 0) {
        set->decode(to, to_stride, from);
    } else {
        for (size_t row = 0; row < from->rows; row++)
            ll_decode(to + row * to_stride, from->matrix, from->row + row, from->column, from->columns);
    }
}

void ll_weights_transpose(const ll_kernel_set *set, float *to, size_t to_stride, const ll_block *from)
{
    if (is_float(from->matrix)) {
        ll_matrix floats = floats_of(from);
        set->transpose(to, to_stride, &floats);
        return;
    }
    _Alignas(LL_LINE_BYTES) float square[SQUARE * SQUARE];
    for (size_t row = 0; row < from->rows; row += SQUARE)
        for (size_t k = 0; k < from->columns; k += SQUARE) {
            ll_block part = {from->matrix, from->row + row, ll_min(SQUARE, from->rows - row),
                             from->column + k, ll_min(SQUARE, from->columns - k)};
            ll_weights_widen(set, square, SQUARE, &part);
            set->transpose(to + k * to_stride + row, to_stride,
                           &(ll_matrix){{square, LL_F32}, part.rows, part.columns, SQUARE});
        }
}

size_t ll_prepared_floats(const ll_kernel_set *set, const ll_encoded *matrix)
{
    bool has_nibbles = matrix->row_bytes < matrix->columns;
    return has_nibbles && is_vectorized(set, matrix) ? ll_digits_floats(matrix->columns) : 0;
}

static void dot_decoded(const ll_kernel_set *set, float *y, size_t y_stride, const float *x, size_t rows,
                        const ll_encoded *matrix, size_t output)
{
    for (size_t k = 0; k < matrix->columns; k += CHUNK) {
        float weights[CHUNK];
        size_t count = ll_min(CHUNK, matrix->columns - k);
        ll_weights_widen(set, weights, 0, &(ll_block){matrix, output, 1, k, count});
        for (size_t row = 0; row < rows; row++) {
            float sum = 0;
            set->dot(&sum, 1, x + row * matrix->columns + k, 1,
                     &(ll_matrix){{weights, LL_F32}, 1, count, count});
            y[row * y_stride] = k > 0 ? y[row * y_stride] + sum : sum;
        }
    }
}

/* The first of the last few rows, where the kernel for 4 bits would read past the matrix. */
static size_t first_unsafe_row(const ll_encoded *matrix)
{
    size_t scale_bytes = matrix->scaling.groups_per_row * matrix->scaling.bytes;
    bool has_nibbles = matrix->row_bytes < matrix->columns;
    return ll_surplus(matrix->rows, has_nibbles ? ll_ceil_div(LL_SCALES_OVERREAD, scale_bytes) : 0);
}

void ll_weights_dot(const ll_kernel_set *set, float *y, size_t y_stride, const float *x,
                    const float *prepared, size_t rows, const ll_block *w)
{
    if (is_float(w->matrix)) {
        ll_matrix floats = floats_of(w);
        set->dot(y, y_stride, x, rows, &floats);
        return;
    }
    ll_block fast = *w;
    fast.rows =
        is_vectorized(set, w->matrix) ? ll_min(w->rows, ll_surplus(first_unsafe_row(w->matrix), w->row)) : 0;
    if (fast.rows > 0)
        set->dot_encoded(y, y_stride, prepared, rows, &fast);
    for (size_t output = fast.rows; output < w->rows; output++)
        dot_decoded(set, y + output, y_stride, x, rows, w->matrix, w->row + output);
}
