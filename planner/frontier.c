/* Planning a traversal. Every array lives through every level, so none shares its place with another. */
#include "planner/frontier.h"

#include "base/array.h"

enum {
    SPARSE = 1 << LL_TOPOLOGY_SPARSE,
    DENSE = 1 << LL_TOPOLOGY_DENSE,
    BOTH_WAYS = 1 << LL_TOPOLOGY_HYBRID | 1 << LL_TOPOLOGY_FUSED,
    SLICED = 1 << LL_TOPOLOGY_MEMORY_CONSTRAINED
};

enum {
    GRAPH,
    START,
    PUSH,
    PULL
};

const char *const ll_frontier_node_names[LL_FRONTIER_NODE_COUNT] = {"graph", "start", "push", "pull"};

static uint64_t place(ll_frontier_plan *plan, ll_frontier_array array, uint64_t bytes)
{
    plan->offsets[array] = plan->bytes;
    plan->sizes[array] = bytes;
    plan->bytes += ll_round_up(bytes, LL_ALIGNMENT);
    return bytes;
}

static void place_arrays(ll_frontier_plan *plan, const ll_digraph *graph)
{
    uint64_t list_bytes = graph->node_count * sizeof(uint32_t);
    uint64_t edge_bytes = graph->edge_count * sizeof(uint32_t);
    uint64_t bitmap_bytes = ll_bitmap_words(graph->node_count) * sizeof(uint64_t);
    ll_node_memory *nodes = plan->nodes;
    bool pulls = plan->topologies & (DENSE | BOTH_WAYS);

    nodes[GRAPH].stored += place(plan, LL_OUT_STARTS, list_bytes + sizeof(uint32_t));
    nodes[GRAPH].stored += place(plan, LL_OUT_NODES, edge_bytes);
    nodes[START].state += place(plan, LL_DEPTHS, list_bytes);
    nodes[START].state += place(plan, LL_SEEN, bitmap_bytes);
    nodes[START].workspace += place(plan, LL_COUNTERS, LL_FRONTIER_WORKSPACE_BYTES);
    if (pulls && !ll_digraph_is_symmetric(graph)) {
        nodes[PULL].derived += place(plan, LL_IN_STARTS, list_bytes + sizeof(uint32_t));
        nodes[PULL].derived += place(plan, LL_IN_NODES, edge_bytes);
    }
    if (pulls)
        nodes[PULL].derived += place(plan, LL_CLOSED, bitmap_bytes);
    if (plan->topologies != SPARSE)
        nodes[pulls ? PULL : PUSH].activations += place(plan, LL_FRESH, bitmap_bytes);
    if (plan->topologies & (SPARSE | BOTH_WAYS))
        nodes[PUSH].activations += place(plan, LL_QUEUE, list_bytes);
    else if (plan->topologies & SLICED)
        nodes[PUSH].activations +=
            place(plan, LL_QUEUE, ll_min(list_bytes, LL_SLICE_NODES * sizeof(uint32_t)));
}

ll_frontier_plan ll_frontier_plan_for(const ll_digraph *graph, const ll_device *device, unsigned topologies)
{
    ll_frontier_plan plan = {.topologies = topologies};
    place_arrays(&plan, graph);
    ll_totals *totals = &plan.totals;
    for (uint32_t i = 0; i < LL_FRONTIER_NODE_COUNT; i++) {
        plan.nodes[i].node = i;
        totals->stored += plan.nodes[i].stored;
        totals->derived += plan.nodes[i].derived;
        totals->activations += plan.nodes[i].activations;
        totals->workspace += plan.nodes[i].workspace;
        totals->state += plan.nodes[i].state;
    }
    ll_totals_complete(totals, ll_device_taken_bytes(device, plan.bytes));
    return plan;
}

ll_frontier_plan ll_frontier_plan_within(const ll_digraph *graph, const ll_device *device,
                                         uint64_t budget_bytes)
{
    static const unsigned choices[] = {
        LL_EVERY_TOPOLOGY, DENSE | SLICED, SPARSE | SLICED, SLICED, SPARSE, DENSE};
    ll_frontier_plan smallest = {.totals.device = LL_OVERFLOW};
    for (size_t i = 0; i < LL_COUNT(choices) && smallest.totals.device > budget_bytes; i++) {
        ll_frontier_plan plan = ll_frontier_plan_for(graph, device, choices[i]);
        if (i == 0 || plan.totals.device < smallest.totals.device)
            smallest = plan;
    }
    return smallest;
}
