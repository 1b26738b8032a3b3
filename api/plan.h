/* The public plan: a memory plan with the workload that it points to, and all that is said about it. */
#ifndef LL_API_PLAN_H
#define LL_API_PLAN_H

#include "api/options.h"
#include "planner/advice.h"
#include "planner/engines/startup.h"
#include "planner/inverse.h"

struct ll_plan {
    ll_workload workload;
    ll_memory_plan memory;
    ll_advice advice;
    ll_startup startup;
    uint32_t questions; /* a bit for each ll_question that was asked */
    ll_answer answers[LL_QUESTION_COUNT];
};

/* Opens the workload that the options name. The caller frees it, after a failure too. */
ll_status ll_workload_from_options(const ll_options *options, ll_workload *workload, ll_error *error);

/* An ll_write_fn for an ll_plan. */
ll_status ll_plan_write_json(void *plan, FILE *stream, ll_error *error);

#endif
