/* A plan's graph in Graphviz's DOT language. */
#ifndef LL_PLANNER_GRAPH_DOT_H
#define LL_PLANNER_GRAPH_DOT_H

#include <stdio.h>

#include "planner/plan.h"

/* An ll_write_fn for an ll_memory_plan. Nodes show what they hold, and edges their size in the peak run. */
ll_status ll_plan_write_dot(void *plan, FILE *stream, ll_error *error);

#endif
