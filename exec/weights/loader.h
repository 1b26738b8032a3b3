/* Making a plan's weights for the device: read from its checkpoint, drawn from a seed, or derived. */
#ifndef LL_EXEC_WEIGHTS_LOADER_H
#define LL_EXEC_WEIGHTS_LOADER_H

#include "base/progress.h"
#include "planner/plan.h"

/* Refuses, from the headers, a checkpoint that cannot be loaded. */
ll_status ll_loader_supports(const ll_memory_plan *plan, ll_error *error);

/* Takes some bytes of a weight, from `offset` on, as the device is to have them. */
typedef struct ll_weight_sink {
    ll_status (*put)(void *self, uint32_t weight, uint64_t offset, const void *from, uint64_t bytes,
                     ll_error *error);
    void *self;
} ll_weight_sink;

/* Gives the sink every weight but those that stream straight from the checkpoint. They pass through about 8
 * MiB of the host's memory, or a few rows if those are larger, which is given back before this returns. */
ll_status ll_load_weights(const ll_memory_plan *plan, ll_weight_sink sink, uint64_t seed,
                          ll_progress progress, ll_error *error);

#endif
