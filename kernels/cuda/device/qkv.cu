/* What happens to a qkv row before attention: rotary, and the copy into the cache. A thread takes one pack of
 * one head. */
#include "kernels/cuda/device/cache.cuh"

namespace
{

__global__ void rotary(const __grid_constant__ task t)
{
    ptx::await_turn();
    const uint32_t half = t.op.head_dim / 2, packs = ceil_div(half, PACK);
    const uint32_t head = own_pack() / packs, column = own_pack() % packs * PACK;
    if (head >= t.op.heads + t.op.kv_heads)
        return;
    const span table = t.weight(0).from(size_t{t.batch.positions[blockIdx.x]} * t.op.head_dim);
    const span x = t.output_row(blockIdx.x).from(head * t.op.head_dim);
    const pack first = x.load(column, half), second = x.from(half).load(column, half);
    const pack cosine = table.load(column, half), sine = table.from(half).load(column, half);
    pack turned;
    each([&](uint32_t i) { turned.at[i] = first.at[i] * cosine.at[i] - second.at[i] * sine.at[i]; });
    x.store(column, half, turned);
    each([&](uint32_t i) { turned.at[i] = first.at[i] * sine.at[i] + second.at[i] * cosine.at[i]; });
    x.from(half).store(column, half, turned);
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
    const uint32_t packs = (t.op.heads + t.op.kv_heads) * ceil_div(t.op.head_dim / 2, PACK);
    return launch(job->queue, rotary, packwise(t.rows, packs), t, error);
}

ll_status ll_cuda_cache_write(const ll_cuda_job *job, ll_error *error)
{
    const paged_task t(job);
    const uint32_t packs = 2 * t.op.kv_heads * ceil_div(t.op.head_dim, PACK);
    return launch(job->queue, cache_write, packwise(t.rows, packs), t, error);
}
