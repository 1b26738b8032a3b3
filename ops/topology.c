/* The hints policy. It needs nothing but its headers, so that it can be lifted into another runtime. */
#include "ops/topology.h"

const ll_thresholds LL_DEFAULT_THRESHOLDS = {
    .sparse_density_bps = 500,
    .dense_density_bps = 4000,
    .constrained_pressure_bps = 8500,
    .hysteresis_bps = 250,
    .fusable_edges = 65536,
    .fusable_opcodes = 8,
    .fusable_windows = 4,
    .scratch_bytes_per_item = 16,
    .least_scratch_items = 1024,
};

const ll_rule ll_rules[LL_RULE_COUNT] = {
    [LL_RULE_EMPTY_QUEUE] = {"empty-queue", "there is nothing to launch"},
    [LL_RULE_OVER_BUDGET] = {"over-budget", "resident bytes plus scratch exceed the budget"},
    [LL_RULE_HIGH_PRESSURE] = {"high-pressure", "pressure is at least constrained_pressure_bps"},
    [LL_RULE_LOW_DENSITY] = {"low-density", "density is at most sparse_density_bps"},
    [LL_RULE_MIDDLE_DENSITY] = {"middle-density", "density is between the two thresholds"},
    [LL_RULE_HIGH_DENSITY] = {"high-density", "density is at least dense_density_bps"},
    [LL_RULE_FUSABLE] = {"fusable", "density is at least dense_density_bps, and the work is large and hot"},
    [LL_RULE_HYSTERESIS] = {"hysteresis", "the previous topology stays, within hysteresis_bps of its range"},
    [LL_RULE_SMALL_ARENA] = {"small-arena",
                             "the step does not fit the arena in the topology that the rules chose"},
    [LL_RULE_CHEAPEST] = {"cheapest", "of those that fit, the cost model prices it lowest"},
    [LL_RULE_FIXED] = {"fixed", "the policy names it"},
};

const char *ll_topology_name(ll_topology topology)
{
    static const char *const names[LL_DECISION_COUNT] = {
        "sparse", "dense", "hybrid", "fused", "memory-constrained", "empty", "refused"};
    return (unsigned)topology < LL_DECISION_COUNT ? names[topology] : "unknown";
}

uint16_t ll_share_bps(uint64_t part, uint64_t whole)
{
    return (uint16_t)(part >= whole ? LL_WHOLE_BPS : ll_mul_div(part, LL_WHOLE_BPS, whole));
}

static ll_decision infer(const ll_workload_hints *hints, uint64_t queue_len)
{
    ll_decision decision = {.density_bps = hints->frontier_density_bps,
                            .pressure_bps = hints->memory_pressure_bps};
    if (!decision.density_bps && queue_len && hints->graph_node_count)
        decision.density_bps = (uint16_t)ll_max(ll_share_bps(queue_len, hints->graph_node_count), 1);
    if (!decision.pressure_bps && hints->device_memory_budget_bytes)
        decision.pressure_bps = ll_share_bps(hints->resident_device_bytes, hints->device_memory_budget_bytes);
    return decision;
}

static ll_decision by_rule(ll_decision decision, ll_topology topology, int rule)
{
    decision.topology = topology;
    decision.rule = ll_rules[rule].name;
    return decision;
}

static bool is_fusable(const ll_workload_hints *hints, const ll_thresholds *at)
{
    return hints->graph_node_count > 0 && hints->graph_edge_count >= at->fusable_edges &&
           (hints->hot_opcode_count >= at->fusable_opcodes || hints->hot_window_count >= at->fusable_windows);
}

static ll_decision by_density(ll_decision decision, bool fusable, const ll_thresholds *at)
{
    if (decision.density_bps <= at->sparse_density_bps)
        return by_rule(decision, LL_TOPOLOGY_SPARSE, LL_RULE_LOW_DENSITY);
    if (decision.density_bps < at->dense_density_bps)
        return by_rule(decision, LL_TOPOLOGY_HYBRID, LL_RULE_MIDDLE_DENSITY);
    return fusable ? by_rule(decision, LL_TOPOLOGY_FUSED, LL_RULE_FUSABLE)
                   : by_rule(decision, LL_TOPOLOGY_DENSE, LL_RULE_HIGH_DENSITY);
}

/* Whether `previous` stays although the density now asks for another topology. */
static bool stays(ll_topology previous, const ll_decision *now, bool fusable, const ll_thresholds *at)
{
    uint64_t density = now->density_bps;
    uint64_t margin = at->hysteresis_bps;
    bool nearly_dense = now->topology == LL_TOPOLOGY_HYBRID && density + margin >= at->dense_density_bps;
    switch (previous) {
    case LL_TOPOLOGY_MEMORY_CONSTRAINED:
        return now->pressure_bps + margin >= at->constrained_pressure_bps;
    case LL_TOPOLOGY_SPARSE:
        return density <= at->sparse_density_bps + margin;
    case LL_TOPOLOGY_HYBRID:
        return now->topology == LL_TOPOLOGY_SPARSE ? density + margin >= at->sparse_density_bps
                                                   : density <= at->dense_density_bps + margin;
    case LL_TOPOLOGY_DENSE:
        return nearly_dense;
    case LL_TOPOLOGY_FUSED:
        return nearly_dense && fusable;
    default:
        return false;
    }
}

ll_decision ll_choose_topology(const ll_workload_hints *hints, uint64_t queue_len,
                               const ll_thresholds *thresholds, ll_topology *previous)
{
    ll_decision decision = infer(hints, queue_len);
    if (queue_len == 0)
        return by_rule(decision, LL_TOPOLOGY_EMPTY, LL_RULE_EMPTY_QUEUE);
    bool pressed = decision.pressure_bps >= thresholds->constrained_pressure_bps;
    decision.scratch_bytes = ll_scratch_bytes(thresholds, queue_len, pressed);
    if (ll_exceeds_budget(hints, decision.scratch_bytes))
        return by_rule(decision, LL_TOPOLOGY_REFUSED, LL_RULE_OVER_BUDGET);

    bool fusable = is_fusable(hints, thresholds);
    decision = pressed ? by_rule(decision, LL_TOPOLOGY_MEMORY_CONSTRAINED, LL_RULE_HIGH_PRESSURE)
                       : by_density(decision, fusable, thresholds);
    if (!pressed && decision.topology != *previous && stays(*previous, &decision, fusable, thresholds))
        decision = by_rule(decision, *previous, LL_RULE_HYSTERESIS);
    *previous = decision.topology;
    return decision;
}
