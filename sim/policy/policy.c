/* Deciding under each policy. */
#include "sim/policy/policy.h"

static ll_topology cheapest_that_fits(const ll_choices *choices)
{
    ll_topology cheapest = LL_TOPOLOGY_REFUSED;
    for (ll_topology topology = 0; ll_topology_launches(topology); topology++)
        if ((cheapest == LL_TOPOLOGY_REFUSED || choices->ns[topology] < choices->ns[cheapest]) &&
            !ll_exceeds_budget(choices->hints, choices->scratch_bytes[topology]))
            cheapest = topology;
    return cheapest;
}

ll_decision ll_policy_decide(ll_policy policy, const ll_choices *choices, const ll_thresholds *thresholds,
                             ll_topology *previous)
{
    if (policy == LL_POLICY_HINTS || choices->queue_len == 0)
        return ll_choose_topology(choices->hints, choices->queue_len, thresholds, previous);
    bool is_best = policy == LL_POLICY_BEST;
    ll_topology topology = is_best ? cheapest_that_fits(choices) : (ll_topology)policy;
    if (topology == LL_TOPOLOGY_REFUSED ||
        ll_exceeds_budget(choices->hints, choices->scratch_bytes[topology]))
        return (ll_decision){.topology = LL_TOPOLOGY_REFUSED, .rule = ll_rules[LL_RULE_OVER_BUDGET].name};
    *previous = topology;
    return (ll_decision){.topology = topology,
                         .rule = ll_rules[is_best ? LL_RULE_CHEAPEST : LL_RULE_FIXED].name,
                         .scratch_bytes = choices->scratch_bytes[topology]};
}

ll_status ll_policy_apply(ll_policy policy, ll_plan_settings *settings, ll_error *error)
{
    if (settings->engine.kind != LL_NATIVE && policy != LL_POLICY_BEST)
        return LL_REFUSE(error, "--policy is for the native engine; %s launches in its own way",
                         ll_engine_title(settings->engine).text);
    settings->fixes_topology = policy < LL_TOPOLOGY_COUNT;
    settings->topology = settings->fixes_topology ? (ll_topology)policy : LL_TOPOLOGY_HYBRID;
    return LL_OK;
}
