/* Norms: a block for a row, or a warp for a head. The passes after the first find the row in L1. */
#include "kernels/cuda/device/launch.cuh"
#include "kernels/cuda/device/reduce.cuh"

namespace
{

constexpr uint32_t MOST_THREADS = 512, HEADS_IN_BLOCK = 4;

/* One thread's share of a row: every pack from `first` on, `stride` elements apart. */
struct share {
    span x;
    uint32_t first, stride, width;

    __device__ float sum() const
    {
        float total = 0;
        for (uint32_t column = first; column < width; column += stride) {
            const pack values = x.load(column, width);
            each([&](uint32_t i) { total += values.at[i]; });
        }
        return total;
    }

    __device__ float squares_about(float mean) const
    {
        float total = 0;
        for (uint32_t column = first; column < width; column += stride) {
            const pack values = x.load(column, width);
            each([&](uint32_t i) {
                const float deviation = column + i < width ? values.at[i] - mean : 0;
                total += deviation * deviation;
            });
        }
        return total;
    }

    __device__ void write(span y, float mean, float factor, span gains, span biases) const
    {
        for (uint32_t column = first; column < width; column += stride) {
            pack values = x.load(column, width);
            const pack gain = gains.load(column, width);
            const pack bias = biases.format == LL_FORMAT_NONE ? pack{} : biases.load(column, width);
            each(
                [&](uint32_t i) { values.at[i] = (values.at[i] - mean) * factor * gain.at[i] + bias.at[i]; });
            y.store(column, width, values);
        }
    }
};

__global__ void __launch_bounds__(MOST_THREADS) row_norm(const __grid_constant__ task t)
{
    const share own = {t.input_row(blockIdx.x), threadIdx.x * PACK, blockDim.x * PACK, t.op.input_width};
    if (own.first < own.width)
        ptx::prefetch(t.weight(0).from(own.first).address);
    ptx::await_turn();
    auto &scratch = ptx::shared<block_scratch<float>>();
    const float count = float(own.width);
    const float mean = t.op.family == LL_OP_LAYER_NORM ? across_block<sum_of>(own.sum(), scratch) / count : 0;
    const float variance = across_block<sum_of>(own.squares_about(mean), scratch) / count;
    own.write(t.output_row(blockIdx.x), mean, rsqrtf(variance + t.op.epsilon), t.weight(0), t.weight(1));
}

__global__ void head_norm(const __grid_constant__ task t)
{
    ptx::await_turn();
    const uint32_t head = blockIdx.y * HEADS_IN_BLOCK + threadIdx.x / WARP;
    if (head >= t.op.heads + t.op.kv_heads)
        return;
    const span x = t.output_row(blockIdx.x).from(head * t.op.head_dim);
    const share own = {x, threadIdx.x % WARP * PACK, WARP * PACK, t.op.head_dim};
    const float mean_square = across_lanes<sum_of>(own.squares_about(0)) / float(own.width);
    own.write(x, 0, rsqrtf(mean_square + t.op.epsilon), head < t.op.heads ? t.weight(0) : t.weight(1),
              span(nullptr, LL_FORMAT_NONE));
}

} // namespace

ll_status ll_cuda_rms_norm(const ll_cuda_job *job, ll_error *error)
{
    const task t(job);
    return launch(job->queue, row_norm,
                  rowwise(t.rows, t.op.input_width, MOST_THREADS, sizeof(block_scratch<float>)), t, error);
}

ll_status ll_cuda_layer_norm(const ll_cuda_job *job, ll_error *error)
{
    return ll_cuda_rms_norm(job, error);
}

ll_status ll_cuda_head_norm(const ll_cuda_job *job, ll_error *error)
{
    const task t(job);
    const dim3 blocks(t.rows, ceil_div(t.op.heads + t.op.kv_heads, HEADS_IN_BLOCK));
    return launch(job->queue, head_norm, {blocks, HEADS_IN_BLOCK * WARP}, t, error);
}
