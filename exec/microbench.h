/* Microbenchmarks: timing single kernels through the backend table. */
#ifndef LL_EXEC_MICROBENCH_H
#define LL_EXEC_MICROBENCH_H

#include "base/progress.h"
#include "exec/machine.h"
#include "exec/probes.h"

/* Times the probes in rounds for about `duration_ns`, and gives the typical time of each. It always finishes
 * one round, in which a slow machine leaves out the largest probes. */
ll_status ll_microbench(const ll_machine *machine, uint64_t duration_ns, ll_progress progress,
                        ll_work_sample samples[LL_MOST_PROBES], size_t *count, ll_error *error);

#endif
