/* What sim, run and plan print of a graph, and sim of a trace of hints. */
#ifndef LL_CLI_PRINT_DISPATCHED_H
#define LL_CLI_PRINT_DISPATCHED_H

#include "api/frontier/dispatched.h"
#include "api/frontier/graph_plan.h"

ll_status print_dispatched(const ll_results *results, ll_error *error);
ll_status print_graph_plan(const ll_graph_plan *plan, const ll_device *device, ll_error *error);

#endif
