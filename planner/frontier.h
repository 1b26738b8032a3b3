/* The memory plan of a graph's traversal: one allocation, with the arrays that its topologies need. */
#ifndef LL_PLANNER_FRONTIER_H
#define LL_PLANNER_FRONTIER_H

#include "ops/frontier.h"
#include "ops/topology.h"
#include "planner/plan.h"

typedef enum ll_frontier_array {
    LL_OUT_STARTS,
    LL_OUT_NODES,
    LL_IN_STARTS, /* these two are empty for a symmetric graph, whose edges serve both ways */
    LL_IN_NODES,
    LL_CLOSED,
    LL_DEPTHS,
    LL_SEEN,
    LL_QUEUE,
    LL_FRESH,
    LL_COUNTERS,
    LL_FRONTIER_ARRAY_COUNT
} ll_frontier_array;

enum {
    LL_FRONTIER_NODE_COUNT = 4
};

/* The operations of a traversal, which own the arrays. */
extern const char *const ll_frontier_node_names[LL_FRONTIER_NODE_COUNT];

typedef struct ll_frontier_plan {
    unsigned topologies; /* a bit for each that it can launch */
    uint64_t offsets[LL_FRONTIER_ARRAY_COUNT], sizes[LL_FRONTIER_ARRAY_COUNT]; /* a size of 0 is left out */
    uint64_t bytes;
    ll_node_memory nodes[LL_FRONTIER_NODE_COUNT];
    ll_totals totals;
} ll_frontier_plan;

ll_frontier_plan ll_frontier_plan_for(const ll_digraph *graph, const ll_device *device, unsigned topologies);

/* For a policy that chooses: every topology if that fits the budget, and otherwise as many as do. If none
 * does, the smallest plan. */
ll_frontier_plan ll_frontier_plan_within(const ll_digraph *graph, const ll_device *device,
                                         uint64_t budget_bytes);

#endif
