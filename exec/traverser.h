/* The traverser: executes a graph's plan, a launch at a time, in the topologies that it is told. */
#ifndef LL_EXEC_TRAVERSER_H
#define LL_EXEC_TRAVERSER_H

#include "base/progress.h"
#include "exec/machine.h"
#include "planner/frontier.h"

typedef struct ll_traverser {
    const ll_machine *machine;
    const ll_digraph *graph;
    const ll_frontier_plan *plan;
    char *allocation;
    ll_frontier_memory memory;
    uint64_t baseline_bytes, peak_bytes; /* by the account of the operating system or the driver */
} ll_traverser;

/* The graph and the plan must outlive it. The caller closes it, after a failure too. */
ll_status ll_traverser_open(const ll_machine *machine, const ll_digraph *graph, const ll_frontier_plan *plan,
                            ll_traverser *traverser, ll_error *error);
void ll_traverser_close(ll_traverser *traverser);

/* What to traverse, and what came of it. Consecutive `fused` levels share a launch, whose time is the first
 * one's: the others' is 0. */
typedef struct ll_traversal {
    uint32_t source;
    uint32_t level_count;
    const ll_topology *topologies; /* of each level, all in the plan */
    uint64_t *level_ns;            /* zeros, for twice the levels; the first half gets their times */
    ll_progress progress;

    uint64_t total_ns;
    uint64_t repeats;
    ll_frontier last; /* that was left */
} ll_traversal;

/* Traverses again and again until `duration_ns` have passed, at least once, and keeps the fastest's times. */
ll_status ll_traverse(ll_traverser *traverser, ll_traversal *traversal, uint64_t duration_ns,
                      ll_error *error);

/* Of every node, as the last traversal left them. */
ll_status ll_traverser_depths(const ll_traverser *traverser, uint32_t *depths, ll_error *error);

#endif
