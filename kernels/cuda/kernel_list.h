/* The list of kernels: a family, the function that queues it, and the variants that it honours. A family that
 * is not here is refused, and so is a variant that its line does not name. families.c defines the variants.
 */
#ifndef LL_KERNELS_CUDA_KERNEL_LIST_H
#define LL_KERNELS_CUDA_KERNEL_LIST_H

/* clang-format off */
#define LL_CUDA_KERNELS(KERNEL)                                     \
    KERNEL(LL_OP_EMBEDDING,   ll_cuda_embedding,   0)               \
    KERNEL(LL_OP_RMS_NORM,    ll_cuda_rms_norm,    0)               \
    KERNEL(LL_OP_LAYER_NORM,  ll_cuda_layer_norm,  0)               \
    KERNEL(LL_OP_HEAD_NORM,   ll_cuda_head_norm,   0)               \
    KERNEL(LL_OP_MATMUL,      ll_cuda_matmul,      FP8_WEIGHTS)     \
    KERNEL(LL_OP_ROTARY,      ll_cuda_rotary,      0)               \
    KERNEL(LL_OP_CACHE_WRITE, ll_cuda_cache_write, 0)               \
    KERNEL(LL_OP_ATTENTION,   ll_cuda_attention,   0)               \
    KERNEL(LL_OP_ACTIVATION,  ll_cuda_activation,  0)               \
    KERNEL(LL_OP_ADD,         ll_cuda_add,         0)               \
    KERNEL(LL_OP_SELECT,      ll_cuda_select,      0)               \
    KERNEL(LL_OP_ARGMAX,      ll_cuda_argmax,      0)
/* clang-format on */

#endif
