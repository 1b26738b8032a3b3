/* What the attention kernels share: which keys a query sees, and how a decode is split over them.
 *
 * The host knows a step's counts but not its contexts, which a replayed graph would not hear of. So it
 * chooses only the number of splits, and the kernels work out what each one covers. */
#ifndef LL_KERNELS_CUDA_DEVICE_ATTENTION_CUH
#define LL_KERNELS_CUDA_DEVICE_ATTENTION_CUH

#include "kernels/cuda/device/cache.cuh"

constexpr uint32_t SPLIT_KEYS = 32; /* a split is a multiple of this long */

struct key_range {
    uint32_t begin, end;
};

struct attention_task : paged_task {
    uint32_t group; /* query heads for each KV head */
    uint32_t value_width;
    uint32_t splits = 1; /* of each sequence with one new token; with more than one, a merge follows */

    explicit attention_task(const ll_cuda_job *job)
        : paged_task(job), group(op.heads / op.kv_heads),
          value_width(op.latent_dim ? op.latent_dim : op.head_dim)
    {
    }

    bool suits_tensor_cores() const
    {
        const uintptr_t bits = reinterpret_cast<uintptr_t>(cache) | block_bytes;
        return is_half(op.cache_format) && op.input_format == op.cache_format &&
               op.output_format == op.cache_format &&
               (op.head_dim | value_width | op.input_width) % PACK == 0 && bits % sizeof(uint4) == 0;
    }

    /* What a head's sink adds to the sum of its weights. */
    __device__ float sink_weight(uint32_t head, float largest) const
    {
        return has_weight(0) ? expf(weight(0).get(head) - largest) : 0;
    }

    __device__ key_range seen_from(uint32_t position) const
    {
        if (op.window == 0 || position < op.window)
            return {0, position + 1};
        return {op.chunked ? position - position % op.window : position + 1 - op.window, position + 1};
    }

    __device__ uint32_t split_length(key_range all) const
    {
        return ceil_div(all.end - all.begin, splits * SPLIT_KEYS) * SPLIT_KEYS;
    }

    /* The last splits of a short context begin at or past their end. */
    __device__ key_range split_of(key_range all, uint32_t split) const
    {
        const uint32_t begin = all.begin + split * split_length(all);
        return {begin, min(begin + split_length(all), all.end)};
    }

    /* What a split leaves for a head: its weighted sum of values, largest score, and sum of weights. */
    __host__ __device__ uint32_t partial_floats() const
    {
        return value_width + 2;
    }

    __device__ float *partial(size_t sequence, uint32_t head, uint32_t split) const
    {
        return static_cast<float *>(workspace) +
               ((sequence * op.heads + head) * splits + split) * partial_floats();
    }
};

/* What to subtract from scores before the exponential. With no score yet, it must not make a NaN. */
__device__ inline float shift_for(float largest)
{
    return largest == -INFINITY ? 0 : largest;
}

/* On tensor cores. The first serves the sequences with several new tokens, and the second the others. */
bool tiled_attention_takes(const attention_task &t);
ll_status tiled_prefill(const ll_cuda_job *job, const attention_task &t, ll_error *error);
ll_status tiled_decode(const ll_cuda_job *job, const attention_task &t, ll_error *error);
/* Blocks of tiled_decode for one split of one sequence. */
uint32_t tiled_decode_blocks(const attention_task &t);

bool tiled_latent_attention_takes(const attention_task &t);
ll_status tiled_latent_attend(const ll_cuda_job *job, const attention_task &t, ll_error *error);
/* Its warps for one split of one row. */
uint32_t tiled_latent_attention_warps(const attention_task &t);

#endif
