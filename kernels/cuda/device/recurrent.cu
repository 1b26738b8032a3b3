/* Recurrent layers: the causal convolution, the gated delta rule, and Mamba-2's state space. */
#include "kernels/cuda/device/activation.cuh"
#include "kernels/cuda/device/launch.cuh"
#include "kernels/cuda/device/reduce.cuh"

namespace
{

constexpr uint32_t COLUMNS = 4, WARPS = 4;
constexpr float LENGTH_EPSILON = 1e-6F; /* keeps the square of a head's length from 0 */

/* Past 20 it is x itself in f32, and further on the exponential would overflow. */
__device__ float softplus(float x)
{
    return x > 20 ? x : log1pf(expf(x));
}

struct recurrent_task : task {
    uint64_t slot_bytes;
    uint32_t lanes; /* that share a column of a head's state */

    explicit recurrent_task(const ll_cuda_job *job)
        : task(job), slot_bytes(cache_stride_bytes ? cache_stride_bytes : ll_op_state_bytes(&op)),
          lanes(lanes_for(op.head_dim))
    {
    }

    __device__ span state_of(const ll_batch_sequence &sequence) const
    {
        return span(static_cast<char *>(cache) + sequence.state * slot_bytes, op.cache_format);
    }
};

/* A thread takes one pack of one row. The state serves a sequence's first rows and then gives way to its
 * last, so one thread takes all of those first rows, and renews the state after them. */
__global__ void convolve(const __grid_constant__ recurrent_task t)
{
    ptx::await_turn();
    const ll_batch_sequence s = t.batch.sequences[t.sequence_of(blockIdx.x)];
    const uint32_t column = own_pack() * PACK, width = t.op.input_width;
    const uint32_t kept = t.op.taps - 1, first = blockIdx.x - s.first_row;
    if (column >= width || (first > 0 && first < kept))
        return;
    /* The state's rows, and then the new ones. */
    const auto history = [&](uint32_t place) {
        const span row =
            place < kept ? t.state_of(s).from(place * width) : t.input_row(s.first_row + place - kept);
        return place < kept && s.context == 0 ? pack{} : row.load(column, width);
    };
    for (uint32_t token = first; token < min(max(first + 1, kept), s.new_tokens); token++) {
        pack y = t.has_weight(1) ? t.weight(1).load(column, width) : pack{};
        for (uint32_t tap = 0; tap < t.op.taps; tap++) {
            const pack x = history(token + tap);
            each([&](uint32_t i) {
                y.at[i] += x.at[i] * t.weight(0).get(min(column + i, width - 1) * t.op.taps + tap);
            });
        }
        each([&](uint32_t i) { y.at[i] = times_sigmoid(y.at[i], y.at[i]); });
        t.output_row(s.first_row + token).store(column, width, y);
    }
    for (uint32_t age = 0; first == 0 && age < kept; age++)
        t.state_of(s).from(age * width).store(column, width, history(s.new_tokens + age));
}

/* A head's state lies as [value column][key]. Its columns do not depend on each other, so a team of lanes
 * keeps four of them in registers while it goes through a sequence's tokens. */
template <uint32_t PACKS> struct team {
    /* What a token brings. */
    struct token {
        pack key[PACKS] = {}, query[PACKS] = {};
        float values[COLUMNS], step, strength;
    };

    const recurrent_task &t;
    const uint32_t head, first_column;
    pack state[COLUMNS][PACKS] = {};

    __device__ bool is_delta() const
    {
        return t.op.family == LL_OP_DELTA_RULE;
    }

    template <typename Action> __device__ void each_pack(Action action) const
    {
#pragma unroll
        for (uint32_t p = 0; p < PACKS; p++)
            if ((p * WARP + threadIdx.x % t.lanes) * PACK < t.op.head_dim)
                action(p, (p * WARP + threadIdx.x % t.lanes) * PACK);
    }

    template <typename Action> __device__ void each_stored(const ll_batch_sequence &sequence, Action action)
    {
#pragma unroll
        for (uint32_t c = 0; c < COLUMNS; c++) {
            const span stored =
                t.state_of(sequence).from((size_t{head} * t.op.value_dim + first_column + c) * t.op.head_dim);
            if (first_column + c < t.op.value_dim)
                each_pack([&](uint32_t p, uint32_t k) { action(state[c][p], stored, k); });
        }
    }

    __device__ float dot(const pack (&a)[PACKS], const pack (&b)[PACKS]) const
    {
        float sum = 0;
#pragma unroll
        for (uint32_t p = 0; p < PACKS; p++)
            each([&](uint32_t i) { sum += a[p].at[i] * b[p].at[i]; });
        return across_lanes<sum_of>(sum, t.lanes);
    }

    __device__ token read(uint32_t row) const
    {
        const ll_op &op = t.op;
        const uint32_t keys = op.kv_heads * op.head_dim, own = head / (op.heads / op.kv_heads) * op.head_dim;
        const span x = t.input_row(row);
        const span steps =
            span(t.inputs[1], op.input_format).from(size_t{row} * op.heads * (is_delta() ? 2 : 1));
        token next;
        each_pack([&](uint32_t p, uint32_t k) {
            next.key[p] = x.from(own + (is_delta() ? keys : op.output_width)).load(k, op.head_dim);
            next.query[p] = x.from(own + (is_delta() ? 0 : op.output_width + keys)).load(k, op.head_dim);
        });
#pragma unroll
        for (uint32_t c = 0; c < COLUMNS; c++)
            next.values[c] = x.get((is_delta() ? 2 * keys : 0) + head * op.value_dim +
                                   min(first_column + c, op.value_dim - 1));
        next.strength = steps.get(head);
        next.step = steps.get(is_delta() ? op.heads + head : head);
        return next;
    }

    /* S = decay S; S += k^T gain (v - k S), where a state space has no k S; y = q S + skip v. */
    __device__ void advance(const token &now, float rate, float step_bias, float skip, span y)
    {
        const float step = softplus(now.step + step_bias), decay = expf(-rate * step);
        const float key_scale = is_delta() ? rsqrtf(dot(now.key, now.key) + LENGTH_EPSILON) : 1;
        const float query_scale =
            is_delta() ? rsqrtf((dot(now.query, now.query) + LENGTH_EPSILON) * float(t.op.head_dim)) : 1;
        const float gain = is_delta() ? times_sigmoid(1, now.strength) : step;
#pragma unroll
        for (uint32_t c = 0; c < COLUMNS; c++) {
            const float recalled = is_delta() ? decay * key_scale * dot(now.key, state[c]) : 0;
            const float change = key_scale * gain * (now.values[c] - recalled);
#pragma unroll
            for (uint32_t p = 0; p < PACKS; p++)
                each([&](uint32_t i) {
                    state[c][p].at[i] = decay * state[c][p].at[i] + now.key[p].at[i] * change;
                });
            const float result = query_scale * dot(now.query, state[c]) + skip * now.values[c];
            if (threadIdx.x % t.lanes == 0 && first_column + c < t.op.value_dim)
                y.set(first_column + c, result);
        }
    }
};

template <uint32_t PACKS>
__global__ void __launch_bounds__(WARPS *WARP, UNCROWDED) recur(const __grid_constant__ recurrent_task t)
{
    ptx::await_turn();
    const ll_batch_sequence s = t.batch.sequences[blockIdx.x];
    const uint32_t head = blockIdx.y, end = s.first_row + s.new_tokens;
    team<PACKS> own = {t, head, (blockIdx.z * blockDim.x + threadIdx.x) / t.lanes * COLUMNS};
    if (s.context > 0)
        own.each_stored(s,
                        [&](pack &kept, span stored, uint32_t k) { kept = stored.load(k, t.op.head_dim); });
    const float rate = expf(t.weight(0).get(head)), step_bias = t.weight(1).get(head);
    const float skip = own.is_delta() ? 0 : t.weight(0).get(t.op.heads + head);
    auto next = own.read(s.first_row);
    for (uint32_t row = s.first_row; row < end; row++) {
        const auto now = next;
        if (row + 1 < end)
            next = own.read(row + 1);
        own.advance(now, rate, step_bias, skip, t.output_row(row).from(head * t.op.value_dim));
    }
    own.each_stored(s,
                    [&](const pack &kept, span stored, uint32_t k) { stored.store(k, t.op.head_dim, kept); });
}

} // namespace

ll_status ll_cuda_convolution(const ll_cuda_job *job, ll_error *error)
{
    const recurrent_task t(job);
    return launch(job->queue, convolve, packwise(t.rows, ceil_div(t.op.input_width, PACK)), t, error);
}

ll_status ll_cuda_recurrence(const ll_cuda_job *job, ll_error *error)
{
    const recurrent_task t(job);
    const uint32_t warps = ceil_div(ceil_div(t.op.value_dim, COLUMNS) * t.lanes, WARP);
    const geometry shape = {dim3(t.sequences, t.op.heads, ceil_div(warps, WARPS)),
                            uint32_t(ll_min(warps, WARPS)) * WARP};
    return launch(job->queue, t.op.head_dim > WARP * PACK ? recur<2> : recur<1>, shape, t, error);
}
