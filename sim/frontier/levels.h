/* The work of a traversal's levels in each direction: counted from a graph, or estimated from hints. */
#ifndef LL_SIM_FRONTIER_LEVELS_H
#define LL_SIM_FRONTIER_LEVELS_H

#include "ops/frontier.h"

/* The nodes that a pass goes through, the edges that it examines, and the nodes that it reaches. */
typedef struct ll_pass {
    double nodes, edges, found;
} ll_pass;

typedef struct ll_level {
    ll_pass push; /* its nodes are the frontier */
    ll_pass pull;
    struct {
        ll_pass push, pull;
        double skips;
        bool pushes, pulls;
    } hybrid;
    bool is_first;
} ll_level;

typedef struct ll_levels {
    ll_level *levels; /* the last one finds nothing */
    size_t count;
} ll_levels;

/* Counts what the kernels would do, by one plain search. The caller frees levels->levels, after a failure
 * too. */
ll_status ll_levels_count(const ll_digraph *graph, uint32_t source, ll_levels *levels, ll_error *error);

/* The edges that a topology examines in the level. */
uint64_t ll_level_examined(const ll_level *level, ll_topology topology, uint32_t node_count);

/* Hints say nothing of what has been seen or where the edges lead. So every node is taken to be open and of
 * the mean degree, its edges to lead anywhere, and the next frontier to be as large as this one. */
ll_level ll_level_estimate(double queue_len, double node_count, double edge_count);

#endif
