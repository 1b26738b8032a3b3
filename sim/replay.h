/* The replay loop: arrivals, then the scheduler, then the stepper, then the clock.
 * `sim` and `run` share it, and differ only in which stepper answers. */
#ifndef LL_SIM_REPLAY_H
#define LL_SIM_REPLAY_H

#include "base/progress.h"
#include "ops/stepper.h"
#include "sim/outcome.h"

typedef struct ll_replay_setup {
    const ll_traffic *traffic;
    ll_limits limits;
    uint32_t blocks;
    uint64_t longest_tokens; /* a longer request is rejected; the pool must hold any other */
    ll_stepper stepper;
    ll_stepper pricer; /* if it is set, `stepper` measures, and this one prices each step that was taken */
    bool keeps_dispatches;
    ll_progress progress;
} ll_replay_setup;

typedef struct ll_dispatch_log {
    uint64_t start_ns, predicted_ns, measured_ns; /* measured_ns is 0 without a pricer */
    uint32_t sequences, tokens, outputs;
    uint32_t waiting, kv_blocks;
} ll_dispatch_log;

typedef struct ll_replay {
    ll_outcome *outcomes; /* for each request */
    ll_dispatch_log *dispatches;
    size_t dispatch_count, dispatch_capacity;
    uint64_t prefill_steps, decode_steps; /* a step with any prefill in it counts as a prefill */
    uint64_t end_ns, busy_ns, priced_ns, longest_prefill_ns;
    uint32_t peak_blocks;
} ll_replay;

/* Serves all the traffic. The caller frees the replay, after a failure too. */
ll_status ll_replay_run(const ll_replay_setup *setup, ll_replay *replay, ll_error *error);
void ll_replay_free(ll_replay *replay);

#endif
