/* The time of a forward's layers, when each loads while those before it compute. */
#ifndef LL_SIM_STREAMING_OVERLAP_H
#define LL_SIM_STREAMING_OVERLAP_H

#include "planner/plan.h"

/* What the layers travel by. */
typedef struct ll_passage {
    ll_transfer_rates rates; /* for one rank, with every one given */
    bool copies_take_cores;  /* as on a CPU, where a copy delays the kernels */
} ll_passage;

/* By the plan's settings and its device, and by assumption where those are silent. */
ll_passage ll_passage_of(const ll_memory_plan *plan);

/* `compute_ns` is what all the layers would take if they were resident. Each has a share of it by its size.
 */
double ll_overlapped_ns(const ll_streaming *streaming, const ll_passage *passage, bool cold,
                        double compute_ns);

#endif
