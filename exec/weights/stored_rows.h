/* Reading rows of a stored matrix, in the order and the orientation that its user wants. */
#ifndef LL_EXEC_WEIGHTS_STORED_ROWS_H
#define LL_EXEC_WEIGHTS_STORED_ROWS_H

#include "planner/graph/weight.h"
#include "planner/sources/stored_file.h"

typedef struct ll_stored_rows {
    const ll_stored_tensor *tensor;
    uint64_t start;     /* of this matrix in the tensor, in bytes */
    uint64_t row_bytes; /* of a whole row */
    uint64_t height;    /* for a matrix of floats that is stored transposed, its rows; otherwise 0 */
    ll_row_pick pick;
} ll_stored_rows;

/* One copy of a part of a weight, in a tensor that holds that module's elements. */
ll_stored_rows ll_stored_rows_of(const ll_stored_tensor *tensor, const ll_weight_part *part, uint32_t copy);

/* Writes `count` of the picked rows, from `first` on, one after the other. */
ll_status ll_stored_rows_read(ll_stored_file *file, const ll_stored_rows *rows, uint64_t first,
                              uint64_t count, void *to, ll_error *error);

#endif
