/* The product of any shape in any formats, for what cuBLASLt does not take. A block widens tiles of x and of
 * the weights into shared memory, and each thread sums a square of y in registers. */
#include "kernels/cuda/device/weights.cuh"

namespace
{

constexpr uint32_t TILE = 64, DEPTH = 32, SQUARE = 4;
constexpr uint32_t SIDE = TILE / SQUARE, THREADS = SIDE * SIDE;
static_assert(THREADS * PACK == TILE * DEPTH, "each thread loads one pack of each tile");

/* Transposed, so that a thread's four operands are one 16-byte load. */
struct tiles {
    alignas(16) float x[DEPTH][TILE], w[DEPTH][TILE];
};

__device__ void multiply_tiles(const tiles &shared, uint32_t row, uint32_t output,
                               float (&sums)[SQUARE][SQUARE])
{
#pragma unroll 8
    for (uint32_t k = 0; k < DEPTH; k++)
#pragma unroll
        for (uint32_t i = 0; i < SQUARE; i++)
#pragma unroll
            for (uint32_t j = 0; j < SQUARE; j++)
                sums[i][j] += shared.x[k][row + i] * shared.w[k][output + j];
}

template <typename Weights> __global__ void __launch_bounds__(THREADS) gemm(const __grid_constant__ task t)
{
    ptx::await_turn();
    auto &shared = ptx::shared<tiles>();
    const Weights w(t);
    const uint32_t first_row = blockIdx.x * TILE, first_output = blockIdx.y * TILE;
    const uint32_t line = threadIdx.x % TILE, depth = threadIdx.x / TILE * PACK;
    const uint32_t row = threadIdx.x / SIDE * SQUARE, output = threadIdx.x % SIDE * SQUARE;
    float sums[SQUARE][SQUARE] = {};
    for (uint32_t start = 0; start < w.width; start += DEPTH) {
        const uint32_t column = start + depth;
        pack x = {}, weights = {};
        if (column < w.width && first_row + line < t.rows)
            x = t.input_row(first_row + line).load(column, w.width);
        if (column < w.width && first_output + line < w.rows)
            weights = w.load(first_output + line, column);
        __syncthreads();
        each([&](uint32_t i) {
            shared.x[depth + i][line] = x.at[i];
            shared.w[depth + i][line] = weights.at[i];
        });
        __syncthreads();
        if (first_row + row < t.rows)
            multiply_tiles(shared, row, output, sums);
    }
#pragma unroll
    for (uint32_t i = 0; i < SQUARE * SQUARE; i++) {
        const uint32_t y_row = first_row + row + i / SQUARE, y_column = first_output + output + i % SQUARE;
        if (y_row < t.rows && y_column < w.rows)
            write_product(t, w, y_row, y_column, sums[i / SQUARE][i % SQUARE]);
    }
}

} // namespace

ll_status ll_cuda_gemm(const ll_cuda_job *job, ll_error *error)
{
    const task t(job);
    const geometry shape = {dim3(ceil_div(t.rows, TILE), ceil_div(t.op.output_width, TILE)), THREADS,
                            sizeof(tiles)};
    return with_weights(t.op.weight_formats[0], [&](auto tag) {
        return launch(job->queue, gemm<typename decltype(tag)::type>, shape, t, error);
    });
}
