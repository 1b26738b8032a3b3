/* What igraph does for graph workloads: it makes grids, and its search is the oracle. */
#include <igraph/igraph.h>
#include <string.h>

#include "base/array.h"
#include "base/clock.h"
#include "base/igraph_lock.h"
#include "base/number.h"
#include "base/size.h"
#include "base/text.h"
#include "ops/frontier.h"
#include "traces/graphs/draft.h"
#include "traces/graphs/oracle.h"

#define TRY_IGRAPH(call)                                                                                     \
    do {                                                                                                     \
        igraph_error_t tried = (call);                                                                       \
        if (tried != IGRAPH_SUCCESS)                                                                         \
            return tried;                                                                                    \
    } while (0)

enum {
    MOST_DIMENSIONS = 3,
    LEAST_SEARCHES = 2,
    SEARCHING_NS = 10 * 1000 * 1000
};

/* What a piece of work may make. All of it is destroyed afterwards. */
typedef struct objects {
    igraph_vector_int_t lists[2];
    igraph_t graph;
    bool has_graph;
} objects;

typedef igraph_error_t work_fn(objects *made, void *argument);

static igraph_error_t prepare_and_work(objects *made, work_fn *work, void *argument)
{
    for (size_t i = 0; i < LL_COUNT(made->lists); i++)
        TRY_IGRAPH(igraph_vector_int_init(&made->lists[i], 0));
    return work(made, argument);
}

static ll_status with_igraph(work_fn *work, void *argument, ll_error *error)
{
    objects made = {0};
    ll_igraph_lock();
    igraph_error_handler_t *previous = igraph_set_error_handler(igraph_error_handler_ignore);
    igraph_error_t code = prepare_and_work(&made, work, argument);
    if (made.has_graph)
        igraph_destroy(&made.graph);
    for (size_t i = 0; i < LL_COUNT(made.lists); i++)
        igraph_vector_int_destroy(&made.lists[i]);
    igraph_set_error_handler(previous);
    ll_igraph_unlock();
    return code == IGRAPH_SUCCESS ? LL_OK
                                  : LL_FAIL(error, LL_ENVIRONMENT, "igraph: %s", igraph_strerror(code));
}

typedef struct grid {
    uint64_t sides[MOST_DIMENSIONS];
    size_t dimensions;
    ll_arc_list *list;
} grid;

static igraph_error_t make_grid(objects *made, void *argument)
{
    const grid *g = argument;
    for (size_t i = 0; i < g->dimensions; i++)
        TRY_IGRAPH(igraph_vector_int_push_back(&made->lists[0], (igraph_integer_t)g->sides[i]));
    TRY_IGRAPH(igraph_square_lattice(&made->graph, &made->lists[0], 1, IGRAPH_UNDIRECTED, false, NULL));
    made->has_graph = true;
    size_t count = (size_t)igraph_ecount(&made->graph);
    ll_arc *arcs = ll_array(count, sizeof *arcs);
    if (!arcs)
        return IGRAPH_ENOMEM;
    for (size_t i = 0; i < count; i++)
        arcs[i] = (ll_arc){(uint32_t)IGRAPH_FROM(&made->graph, i), (uint32_t)IGRAPH_TO(&made->graph, i)};
    *g->list = (ll_arc_list){(uint32_t)igraph_vcount(&made->graph), arcs, count, count, true};
    return IGRAPH_SUCCESS;
}

ll_status ll_generate_grid(const char *size, uint64_t seed, ll_graph_draft *draft, ll_error *error)
{
    (void)seed;
    char text[64];
    char *rest = text;
    grid g = {.list = &draft->list};
    uint64_t nodes = ll_copy(text, sizeof text, size);
    for (; rest && nodes && g.dimensions < MOST_DIMENSIONS; g.dimensions++) {
        uint64_t *side = &g.sides[g.dimensions];
        nodes = ll_parse_whole(strsep(&rest, "x"), side) ? ll_mul(nodes, *side) : 0;
    }
    if (rest || nodes == 0)
        return LL_REFUSE(error, "write grid:WxH, with one to three sides of 1 node or more");
    LL_TRY(ll_digraph_admit(nodes, ll_mul(nodes, 2 * g.dimensions), error));
    return with_igraph(make_grid, &g, error);
}

typedef struct search {
    const ll_digraph *graph;
    uint32_t source;
    uint32_t *depths;
    uint64_t fastest_ns;
} search;

/* A symmetric graph goes over as an undirected one, which is half the size. */
static igraph_error_t copy_graph(const ll_digraph *graph, objects *made)
{
    bool directed = !ll_digraph_is_symmetric(graph);
    igraph_vector_int_t *ends = &made->lists[0];
    TRY_IGRAPH(igraph_vector_int_resize(ends, (igraph_integer_t)graph->edge_count << directed));
    igraph_integer_t *end = VECTOR(*ends);
    for (uint32_t node = 0; node < graph->node_count; node++)
        for (uint32_t edge = graph->out.starts[node]; edge < graph->out.starts[node + 1]; edge++)
            if (directed || graph->out.nodes[edge] < node) {
                *end++ = node;
                *end++ = graph->out.nodes[edge];
            }
    TRY_IGRAPH(igraph_create(&made->graph, ends, graph->node_count, directed));
    made->has_graph = true;
    return IGRAPH_SUCCESS;
}

static igraph_error_t run_search(objects *made, void *argument)
{
    search *s = argument;
    igraph_vector_int_t *order = &made->lists[0];
    igraph_vector_int_t *layers = &made->lists[1];
    TRY_IGRAPH(copy_graph(s->graph, made));
    for (uint64_t count = 0, spent_ns = 0; count < LEAST_SEARCHES || spent_ns < SEARCHING_NS; count++) {
        uint64_t start_ns = ll_clock_ns();
        TRY_IGRAPH(igraph_bfs_simple(&made->graph, s->source, IGRAPH_OUT, order, layers, NULL));
        uint64_t elapsed_ns = ll_max(ll_clock_ns() - start_ns, 1);
        s->fastest_ns = ll_min(s->fastest_ns, elapsed_ns);
        spent_ns += elapsed_ns;
    }
    for (uint32_t node = 0; node < s->graph->node_count; node++)
        s->depths[node] = LL_UNREACHED;
    for (igraph_integer_t layer = 0; layer + 1 < igraph_vector_int_size(layers); layer++)
        for (igraph_integer_t i = VECTOR(*layers)[layer]; i < VECTOR(*layers)[layer + 1]; i++)
            s->depths[VECTOR(*order)[i]] = (uint32_t)layer;
    return IGRAPH_SUCCESS;
}

ll_status ll_oracle_search(const ll_digraph *graph, uint32_t source, uint32_t *depths, uint64_t *search_ns,
                           ll_error *error)
{
    search s = {.graph = graph, .source = source, .fastest_ns = UINT64_MAX};
    s.depths = depths;
    LL_TRY(with_igraph(run_search, &s, error));
    *search_ns = s.fastest_ns;
    return LL_OK;
}
