/* For a plan that fails or is tight: what breaks the budget, and what would fit. */
#ifndef LL_PLANNER_ADVICE_H
#define LL_PLANNER_ADVICE_H

#include "planner/plan.h"

enum {
    LL_MOST_REMEDIES = 9
};

typedef struct ll_advice {
    char cause[256];
    char remedies[LL_MOST_REMEDIES][96]; /* flags; each entry alone was planned, and fits */
    size_t remedy_count;
} ll_advice;

/* Empty for a plan that fits. */
ll_advice ll_advise(const ll_memory_plan *plan);

/* Puts the advice into a message, and returns LL_DOES_NOT_FIT. */
ll_status ll_advice_fail(const ll_memory_plan *plan, const ll_advice *advice, ll_error *error);

#endif
