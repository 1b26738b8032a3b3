/* How the kernel libraries of serving engines run a plan's operations: with a kernel for each format, with
 * experts as one grouped pipeline, and with small operations fused into their neighbours. */
#ifndef LL_SIM_COST_LIBRARY_H
#define LL_SIM_COST_LIBRARY_H

#include "planner/devices/device.h"

typedef enum ll_fusion {
    LL_OWN_LAUNCH,
    LL_COMPOSITE,     /* a chain of small kernels: slices, copies, norms, a sort */
    LL_SHARED_LAUNCH, /* it moves its bytes inside a neighbour's launch */
    LL_IN_EXPERTS     /* the time of the experts includes it */
} ll_fusion;

ll_fusion ll_library_fusion(const ll_op *op);

/* The operation that runs in its place in a prefill, where latent attention expands its keys and values. */
ll_op ll_library_prefill_op(const ll_op *op);

/* Moves work to the class and the arithmetic of the library's kernel for `op`. */
ll_work ll_library_work(const ll_device *device, const ll_op *op, ll_work work);

#endif
