/* Order statistics. */
#include "base/statistics.h"

#include <stdlib.h>

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

void ll_sort_reals(double *values, size_t count)
{
    qsort(values, count, sizeof *values, ascending);
}

double ll_percentile(const double *sorted, size_t count, double share)
{
    double rank = share * (double)(count - 1);
    size_t below = (size_t)rank;
    size_t above = below + (below + 1 < count);
    return sorted[below] + (rank - (double)below) * (sorted[above] - sorted[below]);
}
