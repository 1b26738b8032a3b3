/* Latent attention on tensor cores. A block takes 16 heads of one row, and reads each cached row once, as key
 * and as value. No warp has the registers for a whole value, so each scores a quarter of the depth, the four
 * add those scores up, and each then sums a quarter of the columns. */
#include "kernels/cuda/device/softmax_tile.cuh"

namespace
{

constexpr uint32_t WARPS = 4, THREADS = WARPS * WARP, ROW_COPIERS = THREADS / WARP_ROWS;
constexpr uint32_t KEY_WIDTH = 576, VALUE_WIDTH = 512; /* narrower ones are padded with zeros */
constexpr uint32_t KEYS = WARP_ROWS, STAGES = 3;

using tile = tile_row<KEY_WIDTH>[WARP_ROWS];

struct tiles {
    tile queries, keys[STAGES];
    float scores[WARPS][KEYS / 2][WARP];
};

/* Eight threads copy each row, from `source` or, for NULL, as zeros. */
__device__ void fetch(const attention_task &t, tile &to, const char *source)
{
#pragma unroll
    for (uint32_t start = 0; start < KEY_WIDTH; start += ROW_COPIERS * PACK) {
        const uint32_t column = start + threadIdx.x % ROW_COPIERS * PACK;
        const bool wanted = source && column < t.op.head_dim;
        ptx::copy_async(&to[threadIdx.x / ROW_COPIERS][column],
                        wanted ? source + column * sizeof(uint16_t) : t.cache, wanted);
    }
}

template <typename Softmax> __device__ void add_up_scores(tiles &shared, Softmax &own)
{
#pragma unroll
    for (uint32_t i = 0; i < KEYS / 2; i++)
        shared.scores[threadIdx.x / WARP][i][threadIdx.x % WARP] = own.scores[i / 4][i % 4];
    __syncthreads();
#pragma unroll
    for (uint32_t i = 0; i < KEYS / 2; i++) {
        own.scores[i / 4][i % 4] = 0;
        for (uint32_t warp = 0; warp < WARPS; warp++)
            own.scores[i / 4][i % 4] += shared.scores[warp][i][threadIdx.x % WARP];
    }
}

template <typename Encoding>
__global__ void __launch_bounds__(THREADS) tiled_latent_attention(const __grid_constant__ attention_task t)
{
    ptx::await_turn();
    const uint32_t groups = ceil_div(t.op.heads, WARP_ROWS), warp = threadIdx.x / WARP;
    const uint32_t row = blockIdx.x / groups, first_head = blockIdx.x % groups * WARP_ROWS;
    const key_range keys = t.split_of(t.seen_from(t.batch.positions[row]), blockIdx.z);
    if (keys.begin >= keys.end)
        return;
    auto &shared = ptx::shared<tiles>();
    const uint32_t sequence = t.sequence_of(row), line = threadIdx.x / ROW_COPIERS;
    const uint32_t *table = t.table_of(t.batch.sequences[sequence]);
    const auto fetch_keys = [&](uint32_t step) {
        const uint32_t first = keys.begin + step * KEYS;
        if (first < keys.end)
            fetch(t, shared.keys[step % STAGES],
                  first + line < keys.end ? t.key_at(table, first + line, 0).address : nullptr);
        ptx::commit_copies();
    };
    fetch(t, shared.queries,
          first_head + line < t.op.heads ? t.input_row(row).from((first_head + line) * t.op.head_dim).address
                                         : nullptr);
    for (uint32_t step = 0; step < STAGES - 1; step++)
        fetch_keys(step);

    softmax_tile<Encoding, VALUE_WIDTH / WARPS, KEYS> own;
    for (uint32_t step = 0; keys.begin + step * KEYS < keys.end; step++) {
        ptx::await_copies<STAGES - 2>();
        __syncthreads();
        fetch_keys(step + STAGES - 1);
        own.template score<KEY_WIDTH / WARPS>(shared.queries, shared.keys[step % STAGES],
                                              warp * KEY_WIDTH / WARPS);
        add_up_scores(shared, own);
        own.weigh(0, t.op, keys.begin + step * KEYS, keys);
        own.weigh(1, t.op, keys.begin + step * KEYS, keys);
        own.add_values(shared.keys[step % STAGES], warp * VALUE_WIDTH / WARPS);
    }
#pragma unroll
    for (uint32_t half = 0; half < 2; half++) {
        const uint32_t head = first_head + half * 8 + threadIdx.x % WARP / LANES_IN_ROW;
        const bool exists = head < t.op.heads;
        own.write(half, t, {exists, row, head, t.splits > 1, sequence}, warp * VALUE_WIDTH / WARPS);
    }
}

} // namespace

bool tiled_latent_attention_takes(const attention_task &t)
{
    return t.suits_tensor_cores() && t.op.head_dim <= KEY_WIDTH && t.value_width <= VALUE_WIDTH;
}

uint32_t tiled_latent_attention_warps(const attention_task &t)
{
    return WARPS * ceil_div(t.op.heads, WARP_ROWS);
}

ll_status tiled_latent_attend(const ll_cuda_job *job, const attention_task &t, ll_error *error)
{
    const dim3 blocks(t.rows * ceil_div(t.op.heads, WARP_ROWS), 1, t.splits);
    return launch(job->queue,
                  t.op.cache_format == LL_F16 ? tiled_latent_attention<f16> : tiled_latent_attention<bf16>,
                  {blocks, THREADS, sizeof(tiles)}, t, error);
}
