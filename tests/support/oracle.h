/* What each operation computes, a row at a time and in double precision. It shares no code with a backend. */
#ifndef LL_TESTS_SUPPORT_ORACLE_H
#define LL_TESTS_SUPPORT_ORACLE_H

#include "ops/operation.h"

/* Named as in ops/operation.h. x and x2 are one row, and a weight that is absent is NULL. */
typedef struct oracle_row {
    const double *x, *x2, *w, *w2;
    size_t token, position;
} oracle_row;

/* For the families that compute a row of floats from one row, and for one expert. */
void oracle_apply(const ll_op *op, const oracle_row *row, double *y);
/* `qkv` holds a sequence's rows, from its first token up to `position`. */
void oracle_attend(const ll_op *op, const double *qkv, const double *sinks, size_t position, double *y);

/* Pieces of those, for the families whose tests have their own definitions. The first two work in place. */
void oracle_rms_norm(const ll_op *op, double *y, size_t count, const double *w);
void oracle_turn(const ll_op *op, double *y, size_t width, const double *table, size_t position);
double oracle_activate(const ll_op *op, double x, double factor);
double oracle_cached(const ll_op *op, double value);

#endif
