/* The product of a few rows, which takes as long as reading the weights once. A block owns four rows of
 * weights, and its threads share out their length, each with eight 16-byte loads under way. */
#include "kernels/cuda/device/reduce.cuh"
#include "kernels/cuda/device/weights.cuh"

namespace
{

constexpr uint32_t WARPS = 4, THREADS = WARPS * WARP, STRIDE = THREADS * PACK;
constexpr uint32_t OUTPUTS = 4, DEPTH = 2, MOST_ROWS = 4;

template <uint32_t ROWS> struct warp_sums {
    float at[WARPS][ROWS * OUTPUTS];
};

/* Past the last row of weights or of x, a block repeats it, and writes nothing. */
__device__ uint32_t output_of(const task &t, uint32_t index)
{
    return min(blockIdx.x * OUTPUTS + index, t.op.output_width - 1);
}

template <typename Raw, uint32_t ROWS>
__device__ void accumulate(const task &t, const Raw (&raw)[OUTPUTS], uint32_t column,
                           float (&sums)[ROWS][OUTPUTS])
{
    pack x[ROWS];
    t.input_row(0).with_encoding([&](auto e) {
#pragma unroll
        for (uint32_t row = 0; row < ROWS; row++) {
            const char *address = t.input_row(min(row, t.rows - 1)).from(column).address;
            const auto whole = *reinterpret_cast<const encoded<decltype(e)> *>(address);
            x[row] = whole.widen();
        }
    });
#pragma unroll
    for (uint32_t output = 0; output < OUTPUTS; output++) {
        const pack w = raw[output].widen();
#pragma unroll
        for (uint32_t row = 0; row < ROWS; row++)
            each([&](uint32_t i) { sums[row][output] += w.at[i] * x[row].at[i]; });
    }
}

template <typename Weights, uint32_t ROWS>
__device__ void write_sums(const task &t, const Weights &w, const float (&sums)[ROWS][OUTPUTS])
{
    auto &shared = ptx::shared<warp_sums<ROWS>>();
#pragma unroll
    for (uint32_t i = 0; i < ROWS * OUTPUTS; i++) {
        const float sum = across_lanes<sum_of>(sums[i / OUTPUTS][i % OUTPUTS]);
        if (threadIdx.x % WARP == 0)
            shared.at[threadIdx.x / WARP][i] = sum;
    }
    __syncthreads();
    const uint32_t row = threadIdx.x / OUTPUTS, output = blockIdx.x * OUTPUTS + threadIdx.x % OUTPUTS;
    if (row >= t.rows || output >= w.rows)
        return;
    float sum = 0;
    for (uint32_t warp = 0; warp < WARPS; warp++)
        sum += shared.at[warp][threadIdx.x];
    write_product(t, w, row, output, sum);
}

template <typename Weights, uint32_t ROWS>
__global__ void __launch_bounds__(THREADS) gemv(const __grid_constant__ task t)
{
    const Weights w(t);
    const uint32_t first = threadIdx.x * PACK;
    /* The weights are on their way while the kernel that makes x ends. */
#pragma unroll
    for (uint32_t i = 0; i < DEPTH * OUTPUTS; i++)
        if (first + i / OUTPUTS * STRIDE < w.width)
            ptx::prefetch(w.address(output_of(t, i % OUTPUTS), first + i / OUTPUTS * STRIDE));
    ptx::await_turn();

    float sums[ROWS][OUTPUTS] = {};
#pragma unroll 1
    for (uint32_t column = first; column < w.width; column += DEPTH * STRIDE) {
        typename Weights::raw raw[DEPTH][OUTPUTS] = {};
#pragma unroll
        for (uint32_t i = 0; i < DEPTH * OUTPUTS; i++)
            if (column + i / OUTPUTS * STRIDE < w.width)
                raw[i / OUTPUTS][i % OUTPUTS] =
                    w.stream(output_of(t, i % OUTPUTS), column + i / OUTPUTS * STRIDE);
#pragma unroll
        for (uint32_t step = 0; step < DEPTH; step++)
            if (column + step * STRIDE < w.width)
                accumulate(t, raw[step], column + step * STRIDE, sums);
    }
    write_sums(t, w, sums);
}

template <typename Weights, uint32_t ROWS> ll_status launch_rows(const ll_cuda_job *job, ll_error *error)
{
    const dim3 blocks(ceil_div(job->launch->op.output_width, OUTPUTS));
    return launch(job->queue, gemv<Weights, ROWS>, {blocks, THREADS, sizeof(warp_sums<ROWS>)}, task(job),
                  error);
}

} // namespace

bool ll_cuda_gemv_takes(const ll_cuda_job *job)
{
    const ll_launch *l = job->launch;
    const uintptr_t bits =
        reinterpret_cast<uintptr_t>(l->inputs[0]) | reinterpret_cast<uintptr_t>(l->weights[0]);
    return job->rows <= MOST_ROWS && l->op.input_width % PACK == 0 && bits % sizeof(uint4) == 0;
}

ll_status ll_cuda_gemv(const ll_cuda_job *job, ll_error *error)
{
    return with_weights(job->launch->op.weight_formats[0], [&](auto tag) {
        using Weights = typename decltype(tag)::type;
        return job->rows == 1 ? launch_rows<Weights, 1>(job, error)
                              : launch_rows<Weights, MOST_ROWS>(job, error);
    });
}
