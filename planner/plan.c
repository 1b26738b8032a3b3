/* Making a plan: the graph, its runs, each node's memory, and a KV pool of what the budget leaves. */
#include "planner/plan.h"

#include <stdio.h>

#include "base/array.h"
#include "base/size.h"
#include "planner/models/decoder.h"
#include "planner/validator.h"

/* A token's place in the pool is a uint32. */
#define MOST_POOL_TOKENS UINT32_MAX

const char *ll_verdict_name(ll_verdict verdict)
{
    static const char *const names[] = {[LL_FITS] = "fits", [LL_TIGHT] = "tight", [LL_FAILS] = "fails"};
    return names[verdict];
}

uint32_t ll_plan_longest_tokens(const ll_memory_plan *plan)
{
    return plan->settings.traffic_length ? plan->settings.traffic_length : plan->limits.length;
}

static ll_status name_target(ll_memory_plan *plan, ll_error *error)
{
    char arch[16] = "cpu";
    if (plan->device.processor.sm)
        snprintf(arch, sizeof arch, "sm_%u", plan->device.processor.sm);
    ll_format weights = plan->settings.weights ? plan->settings.weights : plan->workload->model.format;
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
            uint64_t bytes = ll_weight_bytes(&graph->weights[index]);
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

/* Lays out a pool of `blocks` from `start` on, in place of any earlier one. Returns the device's total. */
static uint64_t place_pool(ll_memory_plan *plan, uint64_t start, uint64_t blocks)
{
    plan->layout.bytes = start;
    plan->block_bytes = 0;
    for (uint32_t i = 0; i < plan->graph.node_count; i++) {
        if (plan->graph.nodes[i].cache != i)
            continue;
        uint64_t block_bytes = ll_op_block_bytes(&plan->graph.nodes[i].op);
        plan->block_bytes = ll_add(plan->block_bytes, block_bytes);
        plan->nodes[i].state = ll_mul(blocks, block_bytes);
        plan->layout.caches[i] = reserve(&plan->layout, plan->nodes[i].state);
    }
    return ll_add(ll_round_up(plan->layout.bytes, plan->device.granularity_bytes), plan->device.driver_bytes);
}

static ll_status size_pool(ll_memory_plan *plan, ll_error *error)
{
    uint64_t start = plan->layout.bytes;
    plan->needed_bytes =
        place_pool(plan, start, ll_ceil_div(ll_plan_longest_tokens(plan), plan->limits.block_size));
    if (plan->needed_bytes > INT64_MAX)
        return LL_REFUSE(error, "the memory that %s needs overflows 63 bits", plan->workload->name);

    /* Padding makes the total uneven in the blocks, so search for the most that fit. */
    uint64_t fitting = 0;
    uint64_t most = ll_min(plan->settings.traffic_blocks ? plan->settings.traffic_blocks : UINT64_MAX,
                           MOST_POOL_TOKENS / plan->limits.block_size);
    while (fitting < most) {
        uint64_t middle = most - (most - fitting) / 2;
        if (place_pool(plan, start, middle) <= plan->budget_bytes)
            fitting = middle;
        else
            most = middle - 1;
    }
    ll_totals *totals = &plan->totals;
    plan->blocks = (uint32_t)fitting;
    plan->kv_pool_tokens = fitting * plan->limits.block_size;
    totals->device = place_pool(plan, start, fitting);
    totals->state = fitting * plan->block_bytes;
    totals->driver = totals->device - totals->stored - totals->derived - totals->activations -
                     totals->workspace - totals->state;
    return LL_OK;
}

static ll_verdict judge(const ll_memory_plan *plan)
{
    uint64_t uncertainty = plan->device.driver_bytes / 2;
    if (plan->needed_bytes + uncertainty <= plan->budget_bytes)
        return LL_FITS;
    return plan->blocks > 0 && plan->needed_bytes <= plan->budget_bytes + uncertainty ? LL_TIGHT : LL_FAILS;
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
    LL_TRY(pack_runs(plan, error));

    plan->nodes = ll_array(plan->graph.node_count, sizeof *plan->nodes);
    plan->layout.weights = ll_array(plan->graph.weight_count, sizeof *plan->layout.weights);
    plan->layout.caches = ll_array(plan->graph.node_count, sizeof *plan->layout.caches);
    if (!plan->nodes || !plan->layout.weights || !plan->layout.caches)
        return LL_NO_MEMORY(error);
    place_weights(plan);
    place_scratch(plan);
    LL_TRY(size_pool(plan, error));
    plan->verdict = judge(plan);
    return LL_OK;
}

void ll_memory_plan_free(ll_memory_plan *plan)
{
    ll_graph_free(&plan->graph);
    for (size_t i = 0; i < LL_RUN_COUNT; i++)
        free(plan->runs[i].tensors);
    free(plan->nodes);
    free(plan->layout.weights);
    free(plan->layout.caches);
    *plan = (ll_memory_plan){0};
}
