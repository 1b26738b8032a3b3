/* What happens to a qkv row before attention: rotary, and the copy into the cache. A thread takes one pack of
 * one head. */
#include "kernels/cuda/device/cache.cuh"
#include "kernels/cuda/device/rows.cuh"

namespace
{

__host__ __device__ uint32_t turned_pairs(const ll_op &op)
{
    return (op.rotary_dim ? op.rotary_dim : op.head_dim) / 2;
}

__global__ void rotary(const __grid_constant__ task t)
{
    ptx::await_turn();
    const uint32_t pairs = turned_pairs(t.op), packs = ceil_div(pairs, PACK), head = own_pack() / packs;
    if (head >= t.op.heads + t.op.kv_heads)
        return;
    const span x = t.output_row(blockIdx.x).from(head * t.op.head_dim);
    turn(x, x, t.weight(0).from(size_t{t.batch.positions[blockIdx.x]} * 2 * pairs), own_pack() % packs * PACK,
         pairs, t.op.interleaved);
}

__global__ void cache_write(const __grid_constant__ paged_task t)
{
    ptx::await_turn();
    const uint32_t width = t.op.head_dim, packs = ceil_div(width, PACK);
    const uint32_t head = own_pack() / packs, column = own_pack() % packs * PACK;
    if (head >= 2 * t.op.kv_heads)
        return;
    const uint32_t slot = t.slots[blockIdx.x];
    const pack values = t.input_row(blockIdx.x).from((t.op.heads + head) * width).load(column, width);
    t.cached(slot / t.op.block_size, slot % t.op.block_size, head).store(column, width, values);
}

} // namespace

ll_status ll_cuda_rotary(const ll_cuda_job *job, ll_error *error)
{
    const task t(job);
    const uint32_t packs = (t.op.heads + t.op.kv_heads) * ceil_div(turned_pairs(t.op), PACK);
    return launch(job->queue, rotary, packwise(t.rows, packs), t, error);
}

ll_status ll_cuda_cache_write(const ll_cuda_job *job, ll_error *error)
{
    const paged_task t(job);
    const uint32_t packs = 2 * t.op.kv_heads * ceil_div(t.op.head_dim, PACK);
    return launch(job->queue, cache_write, packwise(t.rows, packs), t, error);
}
