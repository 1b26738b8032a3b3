/* The kernels in which no element depends on its neighbours: embedding, activations, adding and selecting. */
#include "kernels/cuda/device/launch.cuh"

namespace
{

__global__ void embedding(const __grid_constant__ task t)
{
    ptx::await_turn();
    const uint32_t row = blockIdx.x, column = own_pack() * PACK, width = t.op.output_width;
    if (column >= width)
        return;
    pack y = t.weight(0).from(size_t{t.batch.tokens[row]} * width).load(column, width);
    if (t.has_weight(1)) {
        const pack place = t.weight(1).from(size_t{t.batch.positions[row]} * width).load(column, width);
        each([&](uint32_t i) { y.at[i] += place.at[i]; });
    }
    t.output_row(row).store(column, width, y);
}

/* Where the exponential overflows, the quotient is a clean zero. */
__device__ float times_sigmoid(float x, float argument)
{
    return x / (1 + expf(-argument));
}

__device__ pack activate(ll_activation function, pack x)
{
    constexpr float TWICE_ROOT_OF_2_OVER_PI = 1.5957691216F, CUBIC = 0.044715F, ROOT_OF_HALF = 0.70710678119F;
    if (function == LL_SILU)
        each([&](uint32_t i) { x.at[i] = times_sigmoid(x.at[i], x.at[i]); });
    else if (function == LL_GELU_TANH) /* (1 + tanh(u)) / 2 is sigmoid(2 u) */
        each([&](uint32_t i) {
            const float v = x.at[i];
            x.at[i] = times_sigmoid(v, TWICE_ROOT_OF_2_OVER_PI * (v + CUBIC * v * v * v));
        });
    else if (function == LL_GELU_ERF)
        each([&](uint32_t i) { x.at[i] *= 0.5F * (1 + erff(x.at[i] * ROOT_OF_HALF)); });
    else
        each([&](uint32_t i) { x.at[i] = x.at[i] < 0 ? 0 : x.at[i]; });
    return x;
}

__global__ void activation(const __grid_constant__ task t)
{
    ptx::await_turn();
    const uint32_t column = own_pack() * PACK, width = t.op.output_width;
    if (column >= width)
        return;
    const span x = t.input_row(blockIdx.x);
    pack y = activate(t.op.activation, x.load(column, width));
    if (t.op.gated) {
        const pack up = x.from(width).load(column, width);
        each([&](uint32_t i) { y.at[i] *= up.at[i]; });
    }
    t.output_row(blockIdx.x).store(column, width, y);
}

__global__ void add(const __grid_constant__ task t)
{
    ptx::await_turn();
    const uint32_t column = own_pack() * PACK, width = t.op.output_width;
    if (column >= width)
        return;
    pack y = t.input_row(blockIdx.x).load(column, width);
    const pack other = t.input_row(blockIdx.x, 1).load(column, width);
    each([&](uint32_t i) { y.at[i] += other.at[i]; });
    t.output_row(blockIdx.x).store(column, width, y);
}

__global__ void select_rows(const __grid_constant__ task t)
{
    ptx::await_turn();
    const uint32_t column = own_pack() * PACK, width = t.op.output_width;
    if (column < width)
        t.output_row(blockIdx.x)
            .store(column, width, t.input_row(t.batch.output_rows[blockIdx.x]).load(column, width));
}

ll_status over_output(const ll_cuda_job *job, void (*kernel)(task), ll_error *error)
{
    return launch(job->queue, kernel, packwise(job->rows, ceil_div(job->launch->op.output_width, PACK)),
                  task(job), error);
}

} // namespace

ll_status ll_cuda_embedding(const ll_cuda_job *job, ll_error *error)
{
    return over_output(job, embedding, error);
}

ll_status ll_cuda_activation(const ll_cuda_job *job, ll_error *error)
{
    return over_output(job, activation, error);
}

ll_status ll_cuda_add(const ll_cuda_job *job, ll_error *error)
{
    return over_output(job, add, error);
}

ll_status ll_cuda_select(const ll_cuda_job *job, ll_error *error)
{
    return over_output(job, select_rows, error);
}

/* All kernels are compiled alike, so any of them can tell. */
cudaError_t ll_cuda_code_version(int *version)
{
    cudaFuncAttributes attributes = {};
    const cudaError_t result = cudaFuncGetAttributes(&attributes, reinterpret_cast<const void *>(add));
    *version = attributes.ptxVersion;
    return result;
}
