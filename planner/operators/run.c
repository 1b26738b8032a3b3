/* From an order to lifetimes, and from lifetimes to offsets. */
#include "planner/operators/run.h"

#include <string.h>

#include "base/array.h"
#include "base/size.h"
#include "planner/operators/order.h"
#include "planner/pack/pack.h"

enum {
    PACKING_STEPS = 30000000,
    PACKING_STEPS_PER_NODE = 5000
};

/* Tensors that take one another's place share the buffer of the first. */
typedef struct layout {
    ll_buffer *buffers;  /* for each node */
    uint32_t *buffer_of; /* each tensor */
} layout;

static void execute(ll_liveness *liveness, ll_operator_run *run, uint32_t time, const layout *l)
{
    const ll_operator_graph *graph = liveness->graph;
    uint32_t index = run->order[time];
    const ll_tracked *tracked = &liveness->nodes[index];
    ll_operator_tensor *tensor = &run->tensors[index];
    tensor->buffer = (ll_buffer){.lower = time, .upper = time + 1, .bytes = tracked->bytes};
    tensor->overwritten = ll_liveness_execute(liveness, index).overwritten;
    if (graph->nodes[index].kind == LL_KIND_INPUT)
        tensor->buffer.lower = 0;
    if (graph->nodes[index].kind == LL_KIND_RESULT)
        tensor->buffer.lower = run->tensors[ll_links_of(graph, index)->from].buffer.lower;
    bool in_place = tensor->overwritten != LL_NO_NODE;
    run->in_place_count += in_place;
    run->materialized_bytes += in_place ? 0 : tracked->bytes;
    l->buffer_of[index] = in_place ? l->buffer_of[tensor->overwritten] : index;
    l->buffers[index] = in_place ? (ll_buffer){.upper = 1} : tensor->buffer;
    for (uint32_t i = 0; i < tracked->hold_count; i++) {
        uint32_t held = liveness->holds[tracked->first_hold + i].tensor;
        uint64_t upper = graph->nodes[held].keep ? graph->count : time + 1;
        ll_buffer *shared = &l->buffers[l->buffer_of[held]];
        run->tensors[held].buffer.upper = held == tensor->overwritten ? time : upper;
        shared->upper = ll_max(shared->upper, upper);
    }
}

static ll_status place(ll_liveness *liveness, bool keeps_order, ll_operator_run *run, const layout *l,
                       ll_error *error)
{
    uint32_t count = liveness->graph->count;
    memcpy(run->order, liveness->graph->order, count * sizeof *run->order);
    run->file_order_bytes = ll_liveness_peak(liveness, run->order);
    if (!keeps_order)
        LL_TRY(ll_lower_the_peak(liveness, run->order, &run->order_is_optimal, error));
    for (uint32_t time = 0; time < count; time++)
        execute(liveness, run, time, l);
    ll_pack_settings effort = {.steps = PACKING_STEPS + (uint64_t)PACKING_STEPS_PER_NODE * count};
    LL_TRY(ll_arena_pack(l->buffers, count, &effort, &run->packing, NULL, error));
    for (uint32_t i = 0; i < count; i++)
        run->tensors[i].buffer.offset = l->buffers[l->buffer_of[i]].offset;
    return LL_OK;
}

ll_status ll_operator_run_make(const ll_operator_graph *graph, uint32_t index, bool keeps_order,
                               ll_operator_run *run, ll_error *error)
{
    *run = (ll_operator_run){.label = graph->runs.names[index],
                             .index = index,
                             .order = ll_array(graph->count, sizeof *run->order),
                             .tensors = ll_array(graph->count, sizeof *run->tensors)};
    layout l = {ll_array(graph->count, sizeof *l.buffers), ll_array(graph->count, sizeof *l.buffer_of)};
    ll_liveness liveness;
    ll_status status = ll_liveness_open(&liveness, graph, index, error);
    if (status == LL_OK)
        status = run->order && run->tensors && l.buffers && l.buffer_of
                     ? place(&liveness, keeps_order, run, &l, error)
                     : LL_NO_MEMORY(error);
    ll_liveness_close(&liveness);
    free(l.buffers);
    free(l.buffer_of);
    return status;
}

void ll_operator_run_free(ll_operator_run *run)
{
    free(run->order);
    free(run->tensors);
}
