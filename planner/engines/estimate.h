/* Estimates: a figure, the range that it may really lie in, and what it rests on. */
#ifndef LL_PLANNER_ENGINES_ESTIMATE_H
#define LL_PLANNER_ENGINES_ESTIMATE_H

#include "base/number.h"

/* From the firmest to the weakest. */
typedef enum ll_basis {
    LL_EXACT,      /* it follows from the model and the engine's source */
    LL_CALIBRATED, /* its constants were fitted to that engine's logs */
    LL_ASSUMED
} ll_basis;

typedef struct ll_estimate {
    double value, low, high;
    ll_basis basis;
} ll_estimate;

const char *ll_basis_name(ll_basis basis);

ll_estimate ll_exactly(double value);
/* Within `spread`, a share of the value, either way. Nothing is exactly nothing. */
ll_estimate ll_about(double value, double spread, ll_basis basis);
/* With a basis no firmer than `basis`, unless it has no range at all. */
ll_estimate ll_at_best(ll_estimate a, ll_basis basis);

/* A result's range holds every combination of the operands', and its basis is the weaker of theirs. */
ll_estimate ll_plus(ll_estimate a, ll_estimate b);
ll_estimate ll_minus(ll_estimate a, ll_estimate b);
ll_estimate ll_larger(ll_estimate a, ll_estimate b);
ll_estimate ll_smaller(ll_estimate a, ll_estimate b);
ll_estimate ll_times(ll_estimate a, double factor);
/* The same range about another value, though not below 0. */
ll_estimate ll_moved_to(ll_estimate a, double value);

/* Rounded down, and held between 0 and 2^63. */
uint64_t ll_whole_part(double value);
ll_shown ll_show_signed_bytes(double bytes); /* -1.50 GiB */

#endif
