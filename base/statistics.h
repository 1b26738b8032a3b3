/* Order statistics. */
#ifndef LL_BASE_STATISTICS_H
#define LL_BASE_STATISTICS_H

#include <stddef.h>

/* Ascending. No value is NaN. */
void ll_sort_reals(double *values, size_t count);
/* Interpolated between the two nearest ranks. `count` is above 0, and `share` from 0 to 1. */
double ll_percentile(const double *sorted, size_t count, double share);
/* The same of values in any order, which it changes. It takes linear time. */
double ll_select_percentile(double *values, size_t count, double share);

#endif
