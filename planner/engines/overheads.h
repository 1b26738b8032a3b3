/* What a PyTorch server takes of a GPU besides its cache. The model is fitted to vLLM; the other engines run
 * much the same kernels, so for them it is assumed. */
#ifndef LL_PLANNER_ENGINES_OVERHEADS_H
#define LL_PLANNER_ENGINES_OVERHEADS_H

#include "planner/engines/constants.h"
#include "planner/engines/estimate.h"
#include "planner/engines/footprint.h"

/* In bytes. */
typedef struct ll_overheads {
    ll_estimate context;                  /* CUDA's, which is there before the engine measures anything */
    ll_estimate stored, derived, weights; /* the third is the sum of the others */
    ll_estimate activations;
    ll_estimate kernels, collectives, non_torch; /* likewise */
    ll_estimate graphs;
} ll_overheads;

ll_overheads ll_overheads_of(const ll_footprint *footprint, const ll_memory_constants *constants);

/* The weights, the activations and what lies outside torch. */
ll_estimate ll_overheads_profiled(const ll_overheads *overheads);

#endif
