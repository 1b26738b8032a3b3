/* A module's matrix in a checkpoint, however it is encoded there: as floats, in ggml's blocks, or as elements
 * beside a tensor of scales, which is how compressed-tensors, ModelOpt, DeepSeek and gpt-oss store them. */
#ifndef LL_EXEC_WEIGHTS_STORED_MATRIX_H
#define LL_EXEC_WEIGHTS_STORED_MATRIX_H

#include "exec/weights/ggml_blocks.h"
#include "exec/weights/stored_rows.h"
#include "ops/encoded.h"

typedef struct ll_stored_matrix {
    ll_stored_rows rows;
    uint64_t columns;
    ll_format format;   /* one whose elements are like its own */
    ll_scaling scaling; /* as ll_stored_matrix_row gives them, in f32 */
    const ll_ggml_blocks *blocks;
    const ll_stored_tensor *scales, *factor, *divisor; /* each may be NULL */
    uint64_t scales_start;
} ll_stored_matrix;

/* From the headers. `elements` is the part's stored tensor. What is not read is refused by name. */
ll_status ll_stored_matrix_of(const ll_checkpoint *checkpoint, const ll_stored_tensor *elements,
                              const ll_weight_part *part, uint32_t copy, ll_stored_matrix *matrix,
                              ll_error *error);

static inline bool ll_stored_matrix_is_plain(const ll_stored_matrix *matrix)
{
    return !matrix->blocks && !matrix->scales;
}

/* Whether its elements and scales can be copied as they are into a matrix of `format` and of so many columns,
 * where they would start at `first_row`. */
bool ll_stored_matrix_fits(const ll_stored_matrix *matrix, ll_format format, uint64_t first_row,
                           uint64_t columns);

/* What multiplies all of it. */
ll_status ll_stored_matrix_factor(ll_stored_file *file, const ll_stored_matrix *matrix, float *factor,
                                  ll_error *error);

/* Reads a picked row of one that is not plain, as a matrix of one row whose factor is 1. That lies in
 * `scratch`, which takes three floats for each column. */
ll_status ll_stored_matrix_row(ll_stored_file *file, const ll_stored_matrix *matrix, uint32_t index,
                               float *scratch, ll_encoded *row, ll_error *error);

#endif
