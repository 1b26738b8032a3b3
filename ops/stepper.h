/* The stepper: whoever says how long a step takes. The cost model is one, and the executor is another. */
#ifndef LL_OPS_STEPPER_H
#define LL_OPS_STEPPER_H

#include "base/error.h"
#include "ops/step.h"

/* Consecutive steps. Above one, every sequence decodes, and each step adds a token to every context. */
typedef struct ll_stride {
    uint32_t steps;
    uint64_t ns;
} ll_stride;

typedef struct ll_stepper {
    /* Takes at least one step. It may go on, for `most.steps` in all, while less than `most.ns` has passed.
     * The block tables cover only the first. */
    ll_status (*advance)(void *self, const ll_step *step, ll_stride most, ll_stride *taken, ll_error *error);
    void *self;
} ll_stepper;

#endif
