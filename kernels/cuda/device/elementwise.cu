/* The kernels in which no element depends on its neighbours. */
#include "kernels/cuda/device/activation.cuh"
#include "kernels/cuda/device/weights.cuh"

namespace
{

__global__ void embedding(const __grid_constant__ weighted_task t)
{
    ptx::await_turn();
    const uint32_t row = blockIdx.x, column = own_pack() * PACK, width = t.op.output_width;
    if (column >= width)
        return;
    pack y = load_weights(t.stack, t.batch.tokens[row], column);
    if (t.has_weight(1)) {
        const pack place = t.weight(1).from(size_t{t.batch.positions[row]} * width).load(column, width);
        each([&](uint32_t i) { y.at[i] += place.at[i]; });
    }
    t.output_row(row).store(column, width, y);
}

__global__ void activation(const __grid_constant__ task t)
{
    ptx::await_turn();
    const uint32_t column = own_pack() * PACK, width = t.op.output_width;
    if (column >= width)
        return;
    const span x = t.input_row(blockIdx.x);
    pack y = x.load(column, width);
    const pack up = t.op.gated ? x.from(width).load(column, width) : pack::of(1);
    each([&](uint32_t i) { y.at[i] = activate(t.op, y.at[i], up.at[i]); });
    t.output_row(blockIdx.x).store(column, width, y);
}

__global__ void gate(const __grid_constant__ task t)
{
    ptx::await_turn();
    const uint32_t column = own_pack() * PACK, width = t.op.output_width;
    if (column >= width)
        return;
    const span x2 = span(t.inputs[1], t.op.input_format).from(size_t{blockIdx.x} * t.op.gate_width);
    const pack gates = t.op.gate_width == width ? x2.load(column, width) : pack::of(x2.get(0));
    pack y = t.input_row(blockIdx.x).load(column, width);
    each([&](uint32_t i) { y.at[i] = activate(t.op, gates.at[i], y.at[i]); });
    t.output_row(blockIdx.x).store(column, width, y);
}

__global__ void scale(const __grid_constant__ task t)
{
    ptx::await_turn();
    const uint32_t column = own_pack() * PACK, width = t.op.output_width;
    if (column >= width)
        return;
    pack y = t.input_row(blockIdx.x).load(column, width);
    each([&](uint32_t i) { y.at[i] = capped(t.op.scale * y.at[i], t.op.limit); });
    t.output_row(blockIdx.x).store(column, width, y);
}

/* There is one rank, so each of the others is taken to have sent what this one has. */
__global__ void repeat(const __grid_constant__ task t)
{
    ptx::await_turn();
    const uint32_t column = own_pack() * PACK, width = t.op.input_width;
    if (column >= width)
        return;
    const pack x = t.input_row(blockIdx.x % (t.rows / max(t.op.fan_out, 1U))).load(column, width);
    for (uint32_t first = 0; first < t.op.output_width; first += width)
        t.output_row(blockIdx.x).from(first).store(column, width, x);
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

} // namespace

ll_status ll_cuda_embedding(const ll_cuda_job *job, ll_error *error)
{
    const ll_op &op = job->launch->op;
    const weighted_task t = {task(job), weight_stack(*job->launch, 1, op.vocabulary, op.output_width)};
    return launch(job->queue, embedding, packwise(t.rows, ceil_div(op.output_width, PACK)), t, error);
}

ll_status ll_cuda_activation(const ll_cuda_job *job, ll_error *error)
{
    return launch_over_output(job, activation, error);
}

ll_status ll_cuda_add(const ll_cuda_job *job, ll_error *error)
{
    return launch_over_output(job, add, error);
}

ll_status ll_cuda_select(const ll_cuda_job *job, ll_error *error)
{
    return launch_over_output(job, select_rows, error);
}

ll_status ll_cuda_gate(const ll_cuda_job *job, ll_error *error)
{
    return launch_over_output(job, gate, error);
}

ll_status ll_cuda_scale(const ll_cuda_job *job, ll_error *error)
{
    return launch_over_output(job, scale, error);
}

ll_status ll_cuda_repeat(const ll_cuda_job *job, ll_error *error)
{
    return launch_over_output(job, repeat, error);
}

/* All kernels are compiled alike, so any of them can tell. */
cudaError_t ll_cuda_code_version(int *version)
{
    cudaFuncAttributes attributes = {};
    const cudaError_t result = cudaFuncGetAttributes(&attributes, reinterpret_cast<const void *>(add));
    *version = attributes.ptxVersion;
    return result;
}
