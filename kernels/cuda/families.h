/* Which operations have kernels, and the queueing of a step's launches. */
#ifndef LL_KERNELS_CUDA_FAMILIES_H
#define LL_KERNELS_CUDA_FAMILIES_H

#include "kernels/cuda/job.h"

ll_status ll_cuda_supports(const ll_op *op, ll_error *error);
ll_status ll_cuda_enqueue(const ll_cuda_queue *queue, const ll_dispatch *dispatch, ll_error *error);

#endif
