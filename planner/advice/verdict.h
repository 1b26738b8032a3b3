/* A plan's verdict, in words. */
#ifndef LL_PLANNER_ADVICE_VERDICT_H
#define LL_PLANNER_ADVICE_VERDICT_H

#include "planner/plan.h"

/* What the pool must hold: "one sequence of 8,192 tokens". */
typedef struct ll_demand_text {
    char text[64];
} ll_demand_text;

ll_demand_text ll_show_demand(const ll_memory_plan *plan);

/* Whether the trouble is what a third-party engine takes beyond its budget, not the budget. */
bool ll_overruns_device(const ll_memory_plan *plan);

/* Appends why the plan fails or is tight; nothing if it fits. */
void ll_explain_verdict(const ll_memory_plan *plan, char *text, size_t size);

#endif
