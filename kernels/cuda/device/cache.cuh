/* The paged cache. A block is [keys, values][KV head][place][head_dim], so one head's keys in it are
 * contiguous. A latent cache counts as one head of keys, which begin with their own values. */
#ifndef LL_KERNELS_CUDA_DEVICE_CACHE_CUH
#define LL_KERNELS_CUDA_DEVICE_CACHE_CUH

#include "kernels/cuda/device/launch.cuh"

struct paged_task : task {
    uint64_t block_bytes; /* from one block to the next */
    const uint32_t *slots;

    explicit paged_task(const ll_cuda_job *job)
        : task(job), block_bytes(cache_stride_bytes ? cache_stride_bytes : ll_op_block_bytes(&op)),
          slots(ll_batch_slots(&batch, cache_group))
    {
        if (op.latent_dim) {
            op.kv_heads = 1;
            op.head_dim = op.latent_dim + op.rotary_dim;
        }
    }

    /* Values count as the heads that follow the keys, as they do in a qkv row. */
    __device__ cache_span cached(uint32_t block, uint32_t place, uint32_t head) const
    {
        return cache_span(static_cast<char *>(cache) + block * block_bytes, op.cache_format)
            .from((size_t{head} * op.block_size + place) * op.head_dim);
    }

    /* From a key to its value. */
    __device__ size_t value_offset() const
    {
        return op.latent_dim ? 0 : size_t{op.kv_heads} * op.block_size * op.head_dim;
    }

    __device__ const uint32_t *table_of(const ll_batch_sequence &sequence) const
    {
        return batch.blocks + sequence.first_block + size_t{cache_group} * sequence.block_count;
    }

    __device__ cache_span key_at(const uint32_t *table, uint32_t position, uint32_t kv_head) const
    {
        return cached(table[position / op.block_size], position % op.block_size, kv_head);
    }
};

#endif
