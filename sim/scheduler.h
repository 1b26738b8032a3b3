/* The scheduler: continuous batching, first come first served, with chunked prefill and preemption.
 *
 * Each step gives the running sequences their tokens, oldest first, and then admits others while tokens,
 * sequences and blocks for a whole prompt remain. When a sequence needs a block and none is free, the
 * youngest is preempted: it loses its blocks, and recomputes them when it is admitted again. */
#ifndef LL_SIM_SCHEDULER_H
#define LL_SIM_SCHEDULER_H

#include "ops/stepper.h"
#include "sim/kv_pool.h"
#include "sim/outcome.h"

typedef struct ll_active_request {
    uint32_t request;
    uint32_t known;    /* its input, and the tokens that it has produced */
    uint32_t computed; /* of those, the ones in the cache */
    ll_block_table table;
} ll_active_request;

typedef struct ll_scheduler {
    ll_limits limits;
    const ll_request *requests;
    ll_outcome *outcomes;
    ll_kv_pool pool;

    /* Requests before `admitted` have been admitted or rejected. From there to `arrived`, they wait. */
    size_t admitted, arrived;
    size_t ended; /* how many have finished or been rejected */

    /* In order of admission. The first `running` hold blocks, and the rest were preempted. */
    ll_active_request *active;
    uint32_t running, active_count;
    ll_sequence *sequences; /* the step in hand: one for each that runs */
} ll_scheduler;

typedef struct ll_scheduled {
    ll_step step;        /* valid until the scheduler's next call; of no sequences if there is no work */
    bool prefills;       /* false if every sequence only feeds back its last token */
    uint32_t most_steps; /* like this one, before anything but an arrival can change the batch */
} ll_scheduled;

/* The scheduler writes `outcomes`. The caller frees it, after a failure too. */
ll_status ll_scheduler_init(ll_scheduler *scheduler, const ll_limits *limits, uint32_t blocks,
                            const ll_request *requests, ll_outcome *outcomes, ll_error *error);
void ll_scheduler_free(ll_scheduler *scheduler);

/* The next request arrives. Unless it is rejected, the pool must be able to hold it alone. */
void ll_scheduler_arrive(ll_scheduler *scheduler, uint64_t arrival_ns, ll_fate fate);
ll_status ll_scheduler_next(ll_scheduler *scheduler, uint64_t now_ns, ll_scheduled *next, ll_error *error);
/* The step in hand was taken `steps` times, ending at `now_ns`. */
ll_status ll_scheduler_complete(ll_scheduler *scheduler, uint32_t steps, uint64_t now_ns, ll_error *error);

#endif
