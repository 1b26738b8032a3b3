/* Finding a GPU, and what it says of itself. */
#ifndef LL_KERNELS_CUDA_HARDWARE_H
#define LL_KERNELS_CUDA_HARDWARE_H

#include "kernels/cuda/job.h"

/* Makes the GPU this thread's current one, and fills in all that needs no allocation to learn. A failure
 * names the piece that is missing. */
ll_status ll_cuda_find(uint32_t ordinal, ll_backend_info *info, ll_error *error);

/* Fails if the module holds no code for the current GPU, whose SM this is. Otherwise says whether that code
 * waits for its turn, so that its launches may overlap. */
ll_status ll_cuda_check_code(uint32_t sm, bool *overlaps, ll_error *error);

ll_status ll_cuda_memory(uint64_t *free_bytes, uint64_t *total_bytes, ll_error *error);

/* Measures what an allocation is rounded up to, by making one and giving it back. */
ll_status ll_cuda_granularity(uint64_t *bytes, ll_error *error);

#endif
