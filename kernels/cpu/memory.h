/* Memory that is resident from the moment it is allocated, so that the kernel's account of it is exact. */
#ifndef LL_KERNELS_CPU_MEMORY_H
#define LL_KERNELS_CPU_MEMORY_H

#include "kernels/cpu/thread_pool.h"

uint64_t ll_page_bytes(void);

/* Zeroed. The resident set grows by `bytes`, rounded up to whole pages. The caller unmaps them. */
ll_status ll_map_resident(ll_thread_pool *pool, uint64_t bytes, void **address, ll_error *error);
void ll_unmap(void *address, uint64_t bytes);

/* True if the kernel's running counter of resident pages is seen to follow each single page. */
bool ll_resident_counter_is_exact(ll_thread_pool *pool);

#endif
