/* The product of 16-bit rows on tensor cores, for what cuBLASLt cannot express: rows that are gathered by
 * expert, our epilogues, and quantized weights, which are widened on their way to shared memory. A block
 * takes 64 rows by 128 columns, and a warp 32 of those columns. Two slices of the depth are on their way
 * while a third is multiplied. */
#include "kernels/cuda/device/fragments.cuh"
#include "kernels/cuda/device/product.cuh"

namespace
{

constexpr uint32_t WARPS = 4, THREADS = WARPS * WARP, WARP_COLUMNS = 32, COLUMNS = WARPS * WARP_COLUMNS;
constexpr uint32_t DEPTH = 64, STAGES = 3;
constexpr uint32_t ROW_COPIERS = DEPTH / PACK, ROWS_AT_ONCE = THREADS / ROW_COPIERS,
                   LINES = COLUMNS + TILE_ROWS;

using slice = tile_row<DEPTH>[LINES]; /* the weights, and then x */

union tiles {
    slice slices[STAGES];
    float2 pairs[TILE_ROWS][COLUMNS / 2 + 4]; /* of y, on their way out */
};

template <typename Encoding, typename Weights> struct block {
    static constexpr bool WIDENS = std::is_same_v<Weights, quantized_weights>;
    static constexpr uint32_t W_COPIES = COLUMNS / ROWS_AT_ONCE, X_COPIES = TILE_ROWS / ROWS_AT_ONCE;

    const product_task &t;
    const row_tile tile;
    const Weights w;
    /* The rows that this thread copies a part of. An x of NULL stands for zeros. */
    uint32_t weight_rows[W_COPIES];
    const uint16_t *x_rows[X_COPIES];
    typename Weights::raw loaded[WIDENS ? W_COPIES : 1];
    float sums[TILE_ROWS / WARP_ROWS][WARP_COLUMNS / 8][4] = {};

    template <uint32_t COPIES, typename Action> static __device__ void each_copy(Action action)
    {
#pragma unroll
        for (uint32_t i = 0; i < COPIES; i++)
            action(i, i * ROWS_AT_ONCE + threadIdx.x / ROW_COPIERS);
    }

    __device__ block(const product_task &its_task, row_tile its_tile)
        : t(its_task), tile(its_tile), w{t.stack}
    {
        each_copy<W_COPIES>([&](uint32_t i, uint32_t line) {
            weight_rows[i] = t.weight_row(tile.matrix, blockIdx.y * COLUMNS + line);
        });
        each_copy<X_COPIES>([&](uint32_t i, uint32_t line) {
            x_rows[i] =
                line < tile.count ? reinterpret_cast<const uint16_t *>(t.x_of(tile, line).address) : nullptr;
        });
    }

    /* Past the depth's end it commits an empty group, so that the count of groups stays the same. */
    __device__ void start_fetch(tiles &shared, uint32_t step)
    {
        const uint32_t column = threadIdx.x % ROW_COPIERS * PACK, k = step * DEPTH + column;
        const bool inside = k < t.op.input_width;
        slice &to = shared.slices[step % STAGES];
        if (step * DEPTH < t.op.input_width) {
            each_copy<W_COPIES>([&](uint32_t i, uint32_t line) {
                if constexpr (WIDENS)
                    loaded[i] = inside ? w.stream(weight_rows[i], k) : typename Weights::raw{};
                else
                    ptx::copy_async(&to[line][column], w.address(weight_rows[i], inside ? k : 0), inside);
            });
            each_copy<X_COPIES>([&](uint32_t i, uint32_t line) {
                const bool wanted = inside && x_rows[i];
                ptx::copy_async(&to[COLUMNS + line][column], wanted ? x_rows[i] + k : t.inputs[0], wanted);
            });
        }
        ptx::commit_copies();
    }

    __device__ void finish_fetch(tiles &shared, uint32_t step) const
    {
        if constexpr (WIDENS)
            if (step * DEPTH < t.op.input_width)
                each_copy<W_COPIES>([&](uint32_t i, uint32_t line) {
                    uint16_t *to = &shared.slices[step % STAGES][line][threadIdx.x % ROW_COPIERS * PACK];
                    *reinterpret_cast<encoded<Encoding> *>(to) =
                        encoded<Encoding>::narrow(w.widen(loaded[i]));
                });
    }

    __device__ void multiply_slice(const slice &s)
    {
        const tile_row<DEPTH> *weights = s + threadIdx.x / WARP * WARP_COLUMNS;
#pragma unroll
        for (uint32_t k = 0; k < DEPTH; k += 16) {
            const fragment first = fragment::right_transposed(weights, k);
            const fragment second = fragment::right_transposed(weights + 16, k);
#pragma unroll
            for (uint32_t m = 0; m < TILE_ROWS / WARP_ROWS; m++)
                if (m * WARP_ROWS < tile.count) {
                    const fragment x = fragment::left(s + COLUMNS + m * WARP_ROWS, k);
                    multiply<Encoding>(sums[m][0], sums[m][1], x, first);
                    multiply<Encoding>(sums[m][2], sums[m][3], x, second);
                }
        }
    }

    /* Through shared memory, so that neighbouring threads write neighbouring elements. */
    __device__ void write(tiles &shared) const
    {
        const uint32_t row = threadIdx.x % WARP / LANES_IN_ROW;
        const uint32_t pair = threadIdx.x / WARP * WARP_COLUMNS / 2 + threadIdx.x % LANES_IN_ROW;
        __syncthreads();
#pragma unroll
        for (uint32_t i = 0; i < TILE_ROWS / 8; i++)
#pragma unroll
            for (uint32_t n = 0; n < WARP_COLUMNS / 8; n++)
                shared.pairs[8 * i + row][pair + 4 * n] = {sums[i / 2][n][i % 2 * 2],
                                                           sums[i / 2][n][i % 2 * 2 + 1]};
        __syncthreads();
#pragma unroll 1
        for (uint32_t i = threadIdx.x; i < tile.count * COLUMNS / 2; i += THREADS) {
            const float2 both = shared.pairs[2 * i / COLUMNS][i % (COLUMNS / 2)];
            t.write_sums(w, tile, 2 * i / COLUMNS, blockIdx.y * COLUMNS + 2 * i % COLUMNS, both.x, both.y);
        }
    }
};

template <typename Encoding, typename Weights>
__global__ void __launch_bounds__(THREADS) tensor_gemm(const __grid_constant__ product_task t)
{
    ptx::await_turn();
    const row_tile tile = t.tile_at(blockIdx.x);
    if (tile.count == 0)
        return;
    auto &shared = ptx::shared<tiles>();
    block<Encoding, Weights> own(t, tile);
    for (uint32_t step = 0; step < STAGES - 1; step++) {
        own.start_fetch(shared, step);
        own.finish_fetch(shared, step);
    }
    for (uint32_t step = 0; step * DEPTH < t.op.input_width; step++) {
        ptx::await_copies<STAGES - 2>();
        __syncthreads();
        own.start_fetch(shared, step + STAGES - 1);
        own.multiply_slice(shared.slices[step % STAGES]);
        own.finish_fetch(shared, step + STAGES - 1);
    }
    own.write(shared);
}

template <typename Encoding> auto kernel_for(const weight_stack &stack)
{
    return stack.is_float ? tensor_gemm<Encoding, plain_weights<Encoding>>
                          : tensor_gemm<Encoding, quantized_weights>;
}

} // namespace

ll_status multiply_on_tensor_cores(const ll_cuda_queue *queue, const product_task &t, ll_error *error)
{
    return launch(queue, t.op.input_format == LL_F16 ? kernel_for<f16>(t.stack) : kernel_for<bf16>(t.stack),
                  {dim3(t.tile_count, ceil_div(t.columns, COLUMNS)), THREADS, sizeof(tiles)}, t, error);
}
