/* Where a plan's memory goes: a chart, and the totals as its legend. */
#ifndef LL_CLI_PRINT_TOTALS_H
#define LL_CLI_PRINT_TOTALS_H

#include "planner/plan.h"

/* "LOW to HIGH", or empty for an estimate without a range. */
ll_shown range_cell(ll_estimate estimate, ll_shown (*show)(double value));

ll_status print_totals(const ll_memory_plan *plan, ll_error *error);

#endif
