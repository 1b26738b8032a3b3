/* Putting a plan's weights on the device: read from its checkpoint, drawn from a seed, or derived. */
#ifndef LL_EXEC_LOADER_H
#define LL_EXEC_LOADER_H

#include "base/progress.h"
#include "exec/machine.h"
#include "planner/plan.h"

/* Refuses, from the headers, a checkpoint that cannot be loaded. */
ll_status ll_loader_supports(const ll_memory_plan *plan, ll_error *error);

/* `memory` is the plan's allocation. The weights pass through about 8 MiB of the host's memory, or a few rows
 * if those are larger, which is given back before this returns. */
ll_status ll_load_weights(const ll_machine *machine, const ll_memory_plan *plan, char *memory, uint64_t seed,
                          ll_progress progress, ll_error *error);

#endif
