/* Argmax: a block for a row. */
#include "kernels/cuda/device/launch.cuh"
#include "kernels/cuda/device/reduce.cuh"

namespace
{

constexpr uint32_t MOST_THREADS = 1024;

/* An integer that is greater for a greater value, and among equal values for an earlier place. */
using rank = unsigned long long;

__device__ rank rank_of(float value, uint32_t index)
{
    const uint32_t bits = __float_as_uint(value == 0 ? 0 : value);
    return rank{bits >> 31 ? ~bits : bits | 0x80000000} << 32 | ~index;
}

struct highest_of {
    __device__ rank operator()(rank a, rank b) const
    {
        return a > b ? a : b;
    }
};

/* A NaN never wins, and a row of them gives 0: the result is always a token. */
__global__ void __launch_bounds__(MOST_THREADS) argmax(const __grid_constant__ task t)
{
    ptx::await_turn();
    const span x = t.input_row(blockIdx.x);
    const uint32_t width = t.op.input_width;
    float best = -INFINITY;
    uint32_t best_index = 0;
    for (uint32_t column = threadIdx.x * PACK; column < width; column += blockDim.x * PACK) {
        const pack values = x.load(column, width);
        each([&](uint32_t i) {
            if (column + i < width && values.at[i] > best) {
                best = values.at[i];
                best_index = column + i;
            }
        });
    }
    const rank winner =
        across_block<highest_of>(rank_of(best, best_index), ptx::shared<block_scratch<rank>>());
    if (threadIdx.x == 0)
        static_cast<uint32_t *>(t.output)[blockIdx.x] = ~uint32_t(winner);
}

} // namespace

ll_status ll_cuda_argmax(const ll_cuda_job *job, ll_error *error)
{
    const task t(job);
    return launch(job->queue, argmax,
                  rowwise(t.rows, t.op.input_width, MOST_THREADS, sizeof(block_scratch<rank>)), t, error);
}
