/* The layout of a block of the KV cache on the CPU.
 *
 * Each KV head has a page in the block: its keys as [head_dim, block_size], then its values as
 * [block_size, head_dim]. Both are then the right-hand side of attention's products as they lie. */
#ifndef LL_KERNELS_CPU_CACHE_H
#define LL_KERNELS_CPU_CACHE_H

#include "kernels/backend.h"
#include "kernels/cpu/kernel_set.h"

/* Of a page's keys, and of its values. */
static inline size_t ll_half_page_bytes(const ll_op *op)
{
    return (size_t)op->block_size * op->head_dim * ll_element_bytes(op->cache_format);
}

static inline char *ll_page(const ll_launch *launch, size_t block, size_t kv_head)
{
    return (char *)launch->cache +
           (block * launch->op.kv_heads + kv_head) * 2 * ll_half_page_bytes(&launch->op);
}

#endif
