/* The cost model: a stepper that prices the plan's own nodes. */
#ifndef LL_SIM_COST_COST_MODEL_H
#define LL_SIM_COST_COST_MODEL_H

#include "ops/stepper.h"
#include "planner/plan.h"

typedef struct ll_cost_model ll_cost_model;

/* The plan must outlive the model, which the caller frees. */
ll_status ll_cost_model_compile(const ll_memory_plan *plan, ll_cost_model **model, ll_error *error);
void ll_cost_model_free(ll_cost_model *model);

ll_stepper ll_cost_model_stepper(ll_cost_model *model);

#endif
