/* The plan of an operator graph, for people. */
#ifndef LL_CLI_PRINT_OPERATOR_PLAN_H
#define LL_CLI_PRINT_OPERATOR_PLAN_H

#include "planner/operators/plan.h"

ll_status print_operator_plan(const ll_operator_plan *plan, bool all_nodes, ll_error *error);

#endif
