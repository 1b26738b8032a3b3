/* What each operation computes, a row at a time and in double precision. It shares no code with a backend. */
#ifndef LL_TESTS_SUPPORT_ORACLE_H
#define LL_TESTS_SUPPORT_ORACLE_H

#include "ops/operation.h"

/* Named as in ops/operation.h. x and x2 are one row, and a weight that is absent is NULL. */
typedef struct oracle_row {
    const double *x, *x2, *w, *w2;
    size_t token, position;
} oracle_row;

/* For the families that compute a row of floats from one row. */
void oracle_apply(const ll_op *op, const oracle_row *row, double *y);
/* `qkv` holds a sequence's rows, from its first token up to `position`. */
void oracle_attend(const ll_op *op, const double *qkv, size_t position, double *y);

#endif
