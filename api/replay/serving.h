/* From the options to the servers of a replay: replicas, a router, servers that only prefill, speculation. */
#ifndef LL_API_REPLAY_SERVING_H
#define LL_API_REPLAY_SERVING_H

#include "api/replay/scenario.h"
#include "sim/policy/launcher.h"
#include "sim/replay.h"

/* As ll_memory_plan_make, but it fails with advice if the plan does not fit. */
ll_status ll_plan_to_serve(const ll_workload *workload, const ll_device *device,
                           const ll_plan_settings *settings, ll_memory_plan *plan, ll_error *error);

/* What the servers that only prefill need of their own. Starts zeroed. */
typedef struct ll_prefill_side {
    ll_memory_plan plan;
    ll_launcher *launcher;
} ll_prefill_side;

/* One that `executes` is a single rank. The setup lacks only its steppers. Fails with advice if the servers
 * that prefill do not fit. The caller frees `prefill`, after a failure too. */
ll_status ll_serving_set_up(const ll_scenario *scenario, const ll_memory_plan *plan, bool executes,
                            ll_prefill_side *prefill, ll_replay_setup *setup, ll_error *error);
/* Sets the rate of transfers, unless one is `given`. The fast links serve a deployment that fits one node. */
ll_status ll_serving_choose_link(const ll_device *device, uint64_t given, ll_replay_setup *setup,
                                 ll_error *error);
/* Gives the servers that only prefill their stepper, if there are any, once the device is calibrated. */
ll_status ll_serving_price_prefill(const ll_scenario *scenario, ll_policy policy, ll_prefill_side *prefill,
                                   ll_replay_setup *setup, ll_error *error);
void ll_prefill_side_free(ll_prefill_side *prefill);

#endif
