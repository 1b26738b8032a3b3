/* What a scenario's traffic asks of the executor: room in the KV pool, and tokens to feed in. */
#ifndef LL_API_REPLAY_DEMAND_H
#define LL_API_REPLAY_DEMAND_H

#include "api/replay/scenario.h"
#include "exec/generator.h"

/* The options' settings, with a pool no larger than the traffic can use. Fails if it has nothing to run. */
ll_status ll_demand_settings(const ll_scenario *scenario, ll_plan_settings *settings, ll_error *error);

/* The ids of --tokens, or else seeded prompts, for each request of at most `longest_tokens`.
 * The caller frees both arrays, after a failure too. */
ll_status ll_demand_transcript(const ll_scenario *scenario, uint64_t longest_tokens,
                               ll_transcript *transcript, ll_error *error);

#endif
