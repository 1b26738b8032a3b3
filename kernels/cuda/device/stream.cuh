/* The inner loop of a GEMV, which takes as long as reading the weights once. Threads share out the length of
 * four rows of weights, each with at least eight loads under way. */
#ifndef LL_KERNELS_CUDA_DEVICE_STREAM_CUH
#define LL_KERNELS_CUDA_DEVICE_STREAM_CUH

#include "kernels/cuda/device/product.cuh"
#include "kernels/cuda/device/reduce.cuh"

constexpr uint32_t STREAMS = 4;

/* One of THREADS threads' share, for up to ROWS consecutive rows of x. */
template <typename Weights, uint32_t ROWS, uint32_t THREADS> struct streams {
    static constexpr uint32_t DEPTH = Weights::LOADS / STREAMS, STRIDE = THREADS * PACK;

    const Weights w;
    uint32_t weight_rows[STREAMS];
    float sums[ROWS][STREAMS] = {};

    __device__ streams(const product_task &t, uint32_t matrix, uint32_t first_column) : w{t.stack}
    {
#pragma unroll
        for (uint32_t i = 0; i < STREAMS; i++)
            weight_rows[i] = t.weight_row(matrix, first_column + i);
    }

    /* Applies `action` to the places of the loads that start at `first`. */
    template <typename Action> __device__ void each_load(uint32_t first, Action action) const
    {
#pragma unroll
        for (uint32_t i = 0; i < DEPTH * STREAMS; i++)
            if (first + i / STREAMS * STRIDE < w.stack.width)
                action(i / STREAMS, i % STREAMS, first + i / STREAMS * STRIDE);
    }

    __device__ void prefetch() const
    {
        each_load(threadIdx.x % THREADS * PACK,
                  [&](uint32_t, uint32_t i, uint32_t k) { ptx::prefetch(w.address(weight_rows[i], k)); });
    }

    /* Past the last row of x, it repeats that. */
    __device__ void accumulate(span x, uint32_t rows, const typename Weights::raw (&raw)[STREAMS])
    {
        pack values[ROWS];
        x.with_encoding([&](auto e) {
#pragma unroll
            for (uint32_t row = 0; row < ROWS; row++) {
                const char *address = x.from(min(row, rows - 1) * w.stack.width).address;
                const auto whole = *reinterpret_cast<const encoded<decltype(e)> *>(address);
                values[row] = whole.widen();
            }
        });
#pragma unroll
        for (uint32_t stream = 0; stream < STREAMS; stream++) {
            const pack weights = w.widen(raw[stream]);
#pragma unroll
            for (uint32_t row = 0; row < ROWS; row++)
                each([&](uint32_t i) { sums[row][stream] += weights.at[i] * values[row].at[i]; });
        }
    }

    /* Leaves every lane with its warp's sums. */
    __device__ void multiply(span x, uint32_t rows)
    {
#pragma unroll 1
        for (uint32_t first = threadIdx.x % THREADS * PACK; first < w.stack.width; first += DEPTH * STRIDE) {
            typename Weights::raw raw[DEPTH][STREAMS] = {};
            each_load(first, [&](uint32_t step, uint32_t i, uint32_t k) {
                raw[step][i] = w.stream(weight_rows[i], k);
            });
#pragma unroll
            for (uint32_t step = 0; step < DEPTH; step++)
                if (first + step * STRIDE < w.stack.width)
                    accumulate(x.from(first + step * STRIDE), rows, raw[step]);
        }
#pragma unroll
        for (uint32_t i = 0; i < ROWS * STREAMS; i++)
            sums[i / STREAMS][i % STREAMS] = across_lanes<sum_of>(sums[i / STREAMS][i % STREAMS]);
    }
};

/* Where the warps of a block leave their sums for each other. */
template <uint32_t WARPS, uint32_t ROWS> struct warp_sums {
    float at[WARPS][ROWS][STREAMS];

    /* Every thread calls it. */
    __device__ void gather(const float (&sums)[ROWS][STREAMS])
    {
#pragma unroll
        for (uint32_t i = 0; i < ROWS * STREAMS; i++)
            if (threadIdx.x % WARP == 0)
                at[threadIdx.x / WARP][i / STREAMS][i % STREAMS] = sums[i / STREAMS][i % STREAMS];
        __syncthreads();
    }

    __device__ float total(uint32_t row, uint32_t stream) const
    {
        float sum = 0;
        for (uint32_t warp = 0; warp < WARPS; warp++)
            sum += at[warp][row][stream];
        return sum;
    }
};

#endif
