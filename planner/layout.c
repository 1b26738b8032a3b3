/* Where the native engine keeps each byte. */
#include "planner/layout.h"

#include "base/size.h"
#include "ops/topology.h"
#include "planner/capacity.h"
#include "planner/topologies.h"

static uint64_t reserve(ll_layout *layout, uint64_t bytes)
{
    uint64_t offset = ll_round_up(layout->bytes, LL_ALIGNMENT);
    layout->bytes = ll_add(offset, bytes);
    return offset;
}

void ll_layout_weights(ll_memory_plan *plan)
{
    const ll_graph *graph = &plan->graph;
    for (uint32_t i = 0; i < graph->weight_count; i++)
        plan->layout.weights[i] = LL_OVERFLOW;
    for (uint32_t time = 0; time < graph->node_count; time++)
        for (uint32_t slot = 0; slot < LL_MOST_WEIGHTS; slot++) {
            uint32_t index = graph->nodes[graph->order[time]].weights[slot];
            if (index == LL_NONE || plan->layout.weights[index] != LL_OVERFLOW)
                continue;
            ll_node_memory *owner = &plan->nodes[graph->order[time]];
            bool derived = graph->weights[index].role == LL_WEIGHT_ROTARY;
            uint64_t *own = derived ? &owner->derived : &owner->stored;
            uint64_t *total = derived ? &plan->totals.derived : &plan->totals.stored;
            uint64_t bytes = graph->weights[index].bytes;
            *own = ll_add(*own, bytes);
            *total = ll_add(*total, bytes);
            uint64_t more = graph->weights[index].derived_bytes;
            owner->derived = ll_add(owner->derived, more);
            plan->totals.derived = ll_add(plan->totals.derived, more);
            plan->layout.weights[index] = reserve(&plan->layout, ll_add(bytes, more));
        }
}

static void widen_workspaces(ll_memory_plan *plan, ll_topology topology)
{
    for (uint32_t i = 0; i < plan->graph.node_count; i++) {
        ll_task task = ll_task_of(&plan->graph, i, topology);
        uint64_t *bytes = &plan->workspace_bytes[task.op.family];
        if (!task.fused_away)
            *bytes = ll_max(*bytes, ll_op_workspace_bytes(&task.op, &plan->limits, plan->device.processor));
    }
}

void ll_layout_scratch(ll_memory_plan *plan)
{
    const ll_graph *graph = &plan->graph;
    plan->totals.activations = plan->peak_run->arena_bytes;
    plan->layout.arena = reserve(&plan->layout, plan->totals.activations);
    for (ll_topology topology = 0; ll_topology_launches(topology); topology++)
        if (ll_plan_allows(plan, topology))
            widen_workspaces(plan, ll_task_topology(graph, topology));
    plan->workspace_bytes[LL_OP_ROUTE] *= graph->expert_layers; /* each layer keeps its own marks */
    for (size_t family = 0; family < LL_FAMILY_COUNT; family++) {
        plan->layout.workspaces[family] = reserve(&plan->layout, plan->workspace_bytes[family]);
        plan->totals.workspace = ll_add(plan->totals.workspace, plan->workspace_bytes[family]);
    }
    for (uint32_t i = 0; i < graph->node_count; i++) {
        plan->nodes[i].activations = plan->peak_run->tensors[i].bytes;
        plan->nodes[i].workspace = plan->workspace_bytes[graph->nodes[i].op.family];
    }
}

/* Blocks that pass between groups hold one layer after the other. Otherwise a layer's parts lie together,
 * which spares a kernel most of its misses in the TLB. */
static void place_pool(ll_memory_plan *plan, uint64_t start)
{
    const ll_pool_shape *pool = &plan->pool;
    for (uint32_t i = 0; i < plan->graph.node_count; i++) {
        const ll_pool_place *place = &pool->places[i];
        ll_cache_layout *cache = &plan->layout.caches[i];
        if (place->is_state)
            *cache =
                (ll_cache_layout){plan->blocks * pool->block_bytes + plan->state_slots * place->offset_bytes,
                                  place->share_bytes};
        else if (pool->group_count > 1)
            *cache = (ll_cache_layout){place->offset_bytes, pool->block_bytes};
        else
            *cache = (ll_cache_layout){plan->blocks * place->offset_bytes, place->share_bytes};
        cache->offset += start;
    }
    plan->layout.bytes = ll_add(start, plan->totals.state);
}

static uint64_t with_driver(const ll_device *device, uint64_t allocated_bytes)
{
    return ll_add(ll_round_up(allocated_bytes, device->granularity_bytes), device->driver_bytes);
}

/* Every byte is known but the driver's. */
void ll_layout_pool(ll_memory_plan *plan)
{
    const ll_device *device = &plan->device;
    ll_totals *totals = &plan->totals;
    uint64_t start = reserve(&plan->layout, 0);
    uint64_t room = ll_surplus(plan->budget_bytes, device->driver_bytes);
    plan->needed_bytes = with_driver(device, ll_add(start, ll_capacity_needed_bytes(plan)));
    ll_capacity_fill(plan, ll_surplus(room - room % device->granularity_bytes, start));
    place_pool(plan, start);
    totals->device = with_driver(device, plan->layout.bytes);
    totals->driver = totals->device - totals->stored - totals->derived - totals->activations -
                     totals->workspace - totals->state;

    ll_estimate driver = ll_about((double)device->driver_bytes, LL_DRIVER_SPREAD, LL_ASSUMED);
    plan->estimates = (ll_total_estimates){
        ll_exactly((double)totals->stored),          ll_exactly((double)totals->derived),
        ll_exactly((double)totals->activations),     ll_exactly((double)totals->workspace),
        ll_exactly((double)totals->state),           ll_moved_to(driver, (double)totals->driver),
        ll_moved_to(driver, (double)totals->device),
    };
    plan->margin =
        ll_minus(ll_exactly((double)plan->budget_bytes), ll_moved_to(driver, (double)plan->needed_bytes));
}
