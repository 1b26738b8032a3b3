/* Making a plan: the graph, its runs, each node's memory, and a KV pool of what the budget leaves. */
#include "planner/plan.h"

#include <math.h>
#include <stdio.h>

#include "base/array.h"
#include "base/size.h"
#include "planner/capacity.h"
#include "planner/engines/profile.h"
#include "planner/models/decoder.h"
#include "planner/validator.h"

/* How far the driver's share may be from what is assumed, as a share of it. */
#define DRIVER_SPREAD 0.5

const char *ll_verdict_name(ll_verdict verdict)
{
    static const char *const names[] = {[LL_FITS] = "fits", [LL_TIGHT] = "tight", [LL_FAILS] = "fails"};
    return names[verdict];
}

uint32_t ll_plan_longest_tokens(const ll_memory_plan *plan)
{
    return plan->settings.traffic_length ? plan->settings.traffic_length : plan->limits.length;
}

double ll_plan_sequences_held(const ll_memory_plan *plan)
{
    double by_blocks = plan->sequence_blocks ? plan->blocks / (double)plan->sequence_blocks : INFINITY;
    return plan->pool.slot_bytes ? fmin(by_blocks, plan->state_slots) : by_blocks;
}

static ll_status name_target(ll_memory_plan *plan, ll_error *error)
{
    char arch[16] = "cpu";
    if (plan->device.processor.sm)
        snprintf(arch, sizeof arch, "sm_%u", plan->device.processor.sm);
    ll_format weights =
        plan->settings.weights ? plan->settings.weights : ll_model_weights(&plan->workload->model);
    return ll_kernel_target_init(&plan->target, arch, plan->workload->name, ll_format_name(weights), error);
}

static ll_status pack_runs(ll_memory_plan *plan, ll_error *error)
{
    const ll_limits *limits = &plan->limits;
    const struct {
        const char *label;
        ll_rows rows;
    } classes[LL_RUN_COUNT] = {
        {"decode", {limits->sequences, limits->sequences}},
        {"prefill", {(uint32_t)ll_min(limits->tokens, limits->length), 1}},
        {"mixed", {limits->tokens, limits->sequences}},
    };
    plan->peak_run = &plan->runs[0];
    for (size_t i = 0; i < LL_RUN_COUNT; i++) {
        ll_plan_run *run = &plan->runs[i];
        LL_TRY(ll_plan_run_pack(&plan->graph, classes[i].label, classes[i].rows, run, error));
        LL_TRY(ll_validate_run(&plan->graph, run, error));
        if (run->arena_bytes >= plan->peak_run->arena_bytes)
            plan->peak_run = run;
    }
    return LL_OK;
}

static uint64_t reserve(ll_layout *layout, uint64_t bytes)
{
    uint64_t offset = ll_round_up(layout->bytes, LL_ALIGNMENT);
    layout->bytes = ll_add(offset, bytes);
    return offset;
}

static void place_weights(ll_memory_plan *plan)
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
            plan->layout.weights[index] = reserve(&plan->layout, bytes);
        }
}

static void place_scratch(ll_memory_plan *plan)
{
    const ll_graph *graph = &plan->graph;
    plan->totals.activations = plan->peak_run->arena_bytes;
    plan->layout.arena = reserve(&plan->layout, plan->totals.activations);
    for (uint32_t i = 0; i < graph->node_count; i++) {
        const ll_op *op = &graph->nodes[i].op;
        uint64_t *bytes = &plan->workspace_bytes[op->family];
        *bytes = ll_max(*bytes, ll_op_workspace_bytes(op, &plan->limits, plan->device.processor));
    }
    for (size_t family = 0; family < LL_FAMILY_COUNT; family++) {
        plan->layout.workspaces[family] = reserve(&plan->layout, plan->workspace_bytes[family]);
        plan->totals.workspace = ll_add(plan->totals.workspace, plan->workspace_bytes[family]);
    }
    for (uint32_t i = 0; i < graph->node_count; i++) {
        plan->nodes[i].node = i;
        plan->nodes[i].activations = plan->peak_run->tensors[i].bytes;
        plan->nodes[i].workspace = plan->workspace_bytes[graph->nodes[i].op.family];
    }
}

/* vLLM sets a sliding layer apart even where no sequence is longer than its window. */
static ll_status shape_pool(ll_memory_plan *plan, ll_error *error)
{
    ll_engine engine = plan->settings.engine;
    uint32_t length = engine.kind == LL_NATIVE ? plan->limits.length : UINT32_MAX;
    LL_TRY(ll_pool_shape_make(&plan->graph, plan->limits.block_size, ll_engine_evicts(engine) ? length : 0,
                              &plan->pool, error));
    plan->limits.cache_groups = plan->pool.group_count;
    plan->sequence_blocks =
        ll_pool_sequence_blocks(&plan->pool, ll_plan_longest_tokens(plan), plan->limits.tokens);
    return LL_OK;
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
static void settle_natively(ll_memory_plan *plan)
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

    ll_estimate driver = ll_about((double)device->driver_bytes, DRIVER_SPREAD, LL_ASSUMED);
    plan->estimates = (ll_total_estimates){
        ll_exactly((double)totals->stored),          ll_exactly((double)totals->derived),
        ll_exactly((double)totals->activations),     ll_exactly((double)totals->workspace),
        ll_exactly((double)totals->state),           ll_moved_to(driver, (double)totals->driver),
        ll_moved_to(driver, (double)totals->device),
    };
    plan->margin =
        ll_minus(ll_exactly((double)plan->budget_bytes), ll_moved_to(driver, (double)plan->needed_bytes));
}

/* A third-party engine also takes memory beyond its budget, which the device must have. A pool that is full
 * at 2^32 tokens holds no more for a larger budget. */
static ll_verdict judge(const ll_memory_plan *plan)
{
    ll_estimate margin = plan->margin;
    double held = ll_plan_sequences_held(plan);
    if (plan->settings.engine.kind != LL_NATIVE)
        margin = ll_smaller(margin, plan->account.spare);
    if (margin.high < 0 || held == 0 ||
        (plan->margin.value >= 0 && held < ll_settings_resident_sequences(&plan->settings)))
        return LL_FAILS;
    return margin.low >= 0 ? LL_FITS : LL_TIGHT;
}

ll_status ll_memory_plan_make(const ll_workload *workload, const ll_device *device,
                              const ll_plan_settings *settings, ll_memory_plan *plan, ll_error *error)
{
    *plan = (ll_memory_plan){.workload = workload,
                             .device = *device,
                             .settings = *settings,
                             .budget_bytes = ll_settings_budget_bytes(settings, device)};
    LL_TRY(ll_settings_limits(settings, workload, device, &plan->limits, error));
    LL_TRY(ll_settings_for_graph(settings, workload, device, &plan->limits, &plan->resolved, error));
    LL_TRY(name_target(plan, error));
    LL_TRY(ll_decoder_graph(workload, &plan->resolved, &plan->graph, error));
    LL_TRY(shape_pool(plan, error));
    LL_TRY(pack_runs(plan, error));

    plan->nodes = ll_array(plan->graph.node_count, sizeof *plan->nodes);
    plan->layout.weights = ll_array(plan->graph.weight_count, sizeof *plan->layout.weights);
    plan->layout.caches = ll_array(plan->graph.node_count, sizeof *plan->layout.caches);
    if (!plan->nodes || !plan->layout.weights || !plan->layout.caches)
        return LL_NO_MEMORY(error);
    place_weights(plan);
    place_scratch(plan);
    if (settings->engine.kind == LL_NATIVE)
        settle_natively(plan);
    else
        ll_profile_settle(plan);
    if (plan->needed_bytes > INT64_MAX || plan->totals.device > INT64_MAX)
        return LL_REFUSE(error, "the memory that %s needs overflows 63 bits", workload->name);
    plan->verdict = judge(plan);
    return LL_OK;
}

void ll_memory_plan_free(ll_memory_plan *plan)
{
    ll_graph_free(&plan->graph);
    for (size_t i = 0; i < LL_RUN_COUNT; i++)
        free(plan->runs[i].tensors);
    ll_pool_shape_free(&plan->pool);
    free(plan->nodes);
    free(plan->layout.weights);
    free(plan->layout.caches);
    *plan = (ll_memory_plan){0};
}
