/* The runtime's errors, as ours. */
#include "kernels/cuda/job.h"

ll_status ll_cuda_check(cudaError_t result, const char *action, ll_error *error)
{
    if (result == cudaSuccess)
        return LL_OK;
    /* The runtime remembers a failure, and a library that asked later would take it for its own. */
    (void)cudaGetLastError();
    return LL_FAIL(error, result == cudaErrorMemoryAllocation ? LL_DOES_NOT_FIT : LL_ENVIRONMENT,
                   "CUDA cannot %s: %s (%s)", action, cudaGetErrorString(result), cudaGetErrorName(result));
}
