/* A correction: what the user's own hardware showed of one deployment. A device carries it, and it changes
 * the answers for that deployment alone. */
#ifndef LL_PLANNER_DEVICES_CORRECTION_H
#define LL_PLANNER_DEVICES_CORRECTION_H

#include "base/record.h"

/* NaN means that a figure is left as it is. */
typedef struct ll_correction {
    char source[128];     /* the files that it was fitted to; empty for no correction */
    char deployment[192]; /* as ll_deployment_of gives it */
    double planned_weights_bytes, logged_weights_bytes; /* plans move by the difference of each pair */
    double planned_cache_bytes, logged_cache_bytes;
    double step_factor; /* on the time of every step */
    double request_ns;  /* in place of the engine's own */
} ll_correction;

extern const ll_field ll_correction_fields[];

typedef struct ll_deployment_name {
    char text[sizeof LL_MEMBER(ll_correction, deployment)];
} ll_deployment_name;

struct ll_memory_plan;

/* The model by its shape, so that a folder and a built-in name agree; its formats, engine and parallelism. */
ll_deployment_name ll_deployment_of(const struct ll_memory_plan *plan);
/* Its device's correction if that is for this deployment, or NULL. */
const ll_correction *ll_correction_for(const struct ll_memory_plan *plan);

/* Does nothing unless the plan has a correction. The cost model applies the rest. */
void ll_correct_account(struct ll_memory_plan *plan);

#endif
