/* The vector kernels, compiled for NEON. */
#include "kernels/cpu/kernel_set.h"

#if defined(__aarch64__)
#include "kernels/cpu/vector/neon.h"

#include "kernels/cpu/vector/kernels.h"

const ll_kernel_set *const ll_neon_kernels = &vector_kernels;
#endif
