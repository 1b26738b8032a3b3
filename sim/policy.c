/* Deciding under each policy. */
#include "sim/policy.h"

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

ll_topology ll_model_topology(ll_policy policy)
{
    return policy == LL_POLICY_BEST ? LL_TOPOLOGY_DENSE : (ll_topology)policy;
}

ll_status ll_model_policies(ll_policy_list *list, ll_error *error)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < list->count; i++) {
        ll_policy policy = list->policies[i];
        if (ll_model_topology(policy) <= LL_TOPOLOGY_HYBRID)
            list->policies[kept++] = policy;
        else if (!list->is_all)
            return LL_REFUSE(
                error, "--policy %s is for graphs and hints; a model takes best, sparse, dense or hybrid",
                ll_policy_name(policy));
    }
    list->count = kept;
    return LL_OK;
}

ll_workload_hints ll_step_hints(const ll_memory_plan *plan, uint32_t tokens, uint32_t kv_blocks)
{
    uint64_t resident_bytes = plan->totals.device - (plan->blocks - kv_blocks) * plan->pool.block_bytes;
    uint32_t layers = plan->workload->model.layers;
    return (ll_workload_hints){
        .graph_node_count = layers,
        .graph_edge_count = (uint32_t)ll_min(ll_mul(layers, tokens), UINT32_MAX),
        .frontier_density_bps = LL_WHOLE_BPS,
        .memory_pressure_bps =
            (uint16_t)ll_min(ll_mul(resident_bytes, LL_WHOLE_BPS) / plan->budget_bytes, LL_WHOLE_BPS),
        .resident_device_bytes = resident_bytes,
        .device_memory_budget_bytes = plan->budget_bytes,
    };
}
