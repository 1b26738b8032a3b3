/* The executor: makes the plan's one allocation, binds every node to its planned offsets, and runs steps. */
#ifndef LL_EXEC_EXECUTOR_H
#define LL_EXEC_EXECUTOR_H

#include "base/progress.h"
#include "exec/machine.h"
#include "planner/plan.h"

typedef struct ll_executor {
    const ll_machine *machine;
    const ll_memory_plan *plan;
    char *memory;
    ll_launch *launches;      /* for each run, one for each node but the input */
    ll_batch_link batch;      /* the caller writes a step's tokens into batch.host.tokens */
    const ll_launch *sampler; /* the last launch of the last step */
    /* In use before the allocation; on a GPU only by others, since its plan counts the driver's share. */
    uint64_t baseline_bytes;
    uint64_t peak_bytes; /* the most that has been in use above that */
    uint64_t device_ns;  /* of the steps since it was rehearsed, by the backend's account: a GPU's events */
} ll_executor;

/* Fails if the backend lacks a kernel that the plan needs. */
ll_status ll_executor_supports(const ll_backend *backend, const ll_memory_plan *plan, ll_error *error);

/* Allocates, loads the weights, and warms up. The machine and the plan must outlive the executor.
 * The caller closes it, after a failure too. */
ll_status ll_executor_open(const ll_machine *machine, const ll_memory_plan *plan, uint64_t seed,
                           ll_progress progress, ll_executor *executor, ll_error *error);
void ll_executor_close(ll_executor *executor);

/* Runs a step within the plan's limits. Writes the greedy token of each output to `sampled`, and the time
 * from packing the step to having those tokens. */
ll_status ll_executor_step(ll_executor *executor, const ll_step *step, uint32_t *sampled,
                           uint64_t *elapsed_ns, ll_error *error);

/* Brings `peak_bytes` up to date, as every step does. */
ll_status ll_executor_read_memory(ll_executor *executor, ll_error *error);

/* The logits of one output of the last step, one for each token of the vocabulary. */
ll_status ll_executor_logits(const ll_executor *executor, uint32_t output, float *logits, ll_error *error);

#endif
