/* From a plan to its cost models. */
#ifndef LL_SIM_COST_COMPILE_H
#define LL_SIM_COST_COMPILE_H

#include "ops/topology.h"
#include "sim/cost/cost_model.h"

/* A model of one topology's tasks in all the plan's pipeline stages. The caller frees it. */
ll_status ll_cost_model_compile(const ll_memory_plan *plan, ll_topology topology, ll_cost_model **model,
                                ll_error *error);

/* The models of some of the topologies that a plan allows. One that runs another's tasks has no model of its
 * own: see ll_task_topology. */
typedef struct ll_topology_costs {
    ll_cost_model *models[LL_TOPOLOGY_COUNT];
} ll_topology_costs;

/* `wanted` has a bit for each topology. The caller frees the costs, after a failure too. */
ll_status ll_topology_costs_compile(const ll_memory_plan *plan, uint32_t wanted, ll_topology_costs *costs,
                                    ll_error *error);
void ll_topology_costs_free(ll_topology_costs *costs);

#endif
