/* The vector kernels, compiled for AVX2. */
#include "kernels/cpu/kernel_set.h"

#if defined(__x86_64__)
#include "kernels/cpu/vector/avx2.h"
#include "kernels/cpu/vector/kernels.h"

const ll_kernel_set *const ll_avx2_kernels = &vector_kernels;
#endif
