/* The vector kernels, compiled for AVX-512. */
#include "kernels/cpu/kernel_set.h"

#if defined(__x86_64__)
#include "kernels/cpu/vector/avx512.h"
#include "kernels/cpu/vector/kernels.h"

const ll_kernel_set *const ll_avx512_kernels = &vector_kernels;
#endif
