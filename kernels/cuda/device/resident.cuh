/* Persistent kernels: all blocks are resident at once, so they may wait for each other. */
#ifndef LL_KERNELS_CUDA_DEVICE_RESIDENT_CUH
#define LL_KERNELS_CUDA_DEVICE_RESIDENT_CUH

#include "kernels/cuda/device/launch.cuh"

#ifdef __CUDACC__
#include <cooperative_groups.h>
#endif

/* Waits for every thread of the grid, and then sees all that they wrote. */
__device__ inline void sync_grid()
{
    cooperative_groups::this_grid().sync();
}

/* Launches as many blocks as the device holds at once, or `shape.blocks.x` if that is fewer. It starts only
 * when the kernel before it has ended. */
template <typename Task>
ll_status launch_resident(const ll_cuda_queue *queue, void (*kernel)(Task), geometry shape,
                          const Task &arguments, ll_error *error)
{
    const void *function = reinterpret_cast<const void *>(kernel);
    int each = 0;
    LL_TRY(grant_shared_memory(function, shape.shared_bytes, error));
    LL_TRY(ll_cuda_check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&each, function, int(shape.threads),
                                                                       shape.shared_bytes),
                         "size a persistent kernel", error));
    const dim3 blocks(uint32_t(ll_min(shape.blocks.x, uint64_t(each) * queue->processor.units)));
    cudaLaunchAttribute together = {};
    together.id = cudaLaunchAttributeCooperative;
    together.val.cooperative = 1;
    const cudaLaunchConfig_t config = {blocks,        dim3(shape.threads), shape.shared_bytes,
                                       queue->stream, &together,           1};
    return ll_cuda_check(cudaLaunchKernelEx(&config, kernel, arguments), "launch a persistent kernel", error);
}

#endif
