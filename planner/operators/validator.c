/* The validator takes only the order and the offsets from a run. It finds the lifetimes again, in half steps:
 * a node reads in the first half of its step and writes in both, unless it safely works in place. */
#include "base/array.h"
#include "base/size.h"
#include "ops/workspace.h"
#include "planner/operators/run.h"
#include "planner/pack/check.h"

typedef struct walk {
    const ll_operator_graph *graph;
    const ll_operator_run *run;
    ll_buffer *buffers;
    uint64_t *times; /* of each node, from 2 on; 0 until it has executed */
} walk;

/* Whether every input that lies where the output does is one that the node may overwrite. */
static bool works_in_place(const walk *w, uint32_t index)
{
    const ll_operator *nodes = w->graph->nodes;
    const ll_link *links = ll_links_of(w->graph, index);
    const ll_buffer *output = &w->buffers[index];
    bool found = false;
    for (const ll_link *link = links; link < links + nodes[index].link_count; link++) {
        const ll_buffer *input = &w->buffers[nodes[link->from].owner];
        if (link->role == LL_ROLE_AFTER || input->bytes == 0 ||
            input->offset >= output->offset + output->bytes || output->offset >= input->offset + input->bytes)
            continue;
        if (link->role != LL_ROLE_OVERWRITE || !nodes[link->from].is_whole ||
            input->offset != output->offset || input->bytes != output->bytes)
            return false;
        found = true;
    }
    return found;
}

static ll_status execute(const walk *w, uint32_t index, uint64_t time, ll_error *error)
{
    const ll_operator *node = &w->graph->nodes[index];
    const ll_link *links = ll_links_of(w->graph, index);
    char *const *names = w->graph->names.names;
    ll_buffer *buffer = &w->buffers[index];
    if (w->times[index])
        return LL_REFUSE(error, "%.80s runs twice", names[index]);
    w->times[index] = time;
    *buffer = (ll_buffer){
        .lower = node->kind == LL_KIND_INPUT ? 0 : time,
        .upper = node->keep ? UINT64_MAX : time + 2,
        .bytes = ll_is_in_arena(node) ? node->bytes[w->run->index] : 0,
        .offset = w->run->tensors[index].buffer.offset,
    };
    for (const ll_link *link = links; link < links + node->link_count; link++) {
        ll_buffer *input = &w->buffers[w->graph->nodes[link->from].owner];
        if (!w->times[link->from])
            return LL_REFUSE(error, "%.80s runs before %.80s", names[index], names[link->from]);
        if (link->role != LL_ROLE_AFTER)
            input->upper = ll_max(input->upper, time + 1);
    }
    buffer->lower =
        node->kind == LL_KIND_RESULT ? w->times[links->from] : buffer->lower + works_in_place(w, index);
    return LL_OK;
}

static ll_status execute_all(const walk *w, ll_error *error)
{
    char *const *names = w->graph->names.names;
    ll_inspection found;
    for (uint32_t place = 0; place < w->graph->count; place++)
        LL_TRY(execute(w, w->run->order[place], 2 * ((uint64_t)place + 1), error));
    LL_TRY(ll_inspect_packing(w->buffers, w->graph->count, LL_ALIGNMENT, &found, error));
    if (found.flaw == LL_MISALIGNED)
        return LL_REFUSE(error, "%.80s is not aligned", names[found.buffer]);
    if (found.flaw == LL_OVERLAPPING)
        return LL_REFUSE(error, "%.80s overwrites %.80s", names[found.buffer], names[found.other]);
    return found.packing.arena_bytes <= w->run->packing.arena_bytes
               ? LL_OK
               : LL_REFUSE(error, "a tensor ends outside the arena");
}

ll_status ll_operator_run_validate(const ll_operator_graph *graph, const ll_operator_run *run,
                                   ll_error *error)
{
    walk w = {graph, run, ll_array(graph->count, sizeof *w.buffers), ll_array(graph->count, sizeof *w.times)};
    ll_status status = w.buffers && w.times ? execute_all(&w, error) : LL_NO_MEMORY(error);
    free(w.buffers);
    free(w.times);
    return ll_error_within(status, error, "the plan of the %.80s run is invalid", run->label);
}
