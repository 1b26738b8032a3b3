/* The public plan of an operator graph. */
#ifndef LL_API_PLANNING_OPERATOR_PLAN_H
#define LL_API_PLANNING_OPERATOR_PLAN_H

#include "api/planning/plan.h"

/* Fills in the plan's `operators` and its `view`. */
ll_status ll_plan_operators(const ll_options *options, ll_plan *plan, ll_error *error);

#endif
