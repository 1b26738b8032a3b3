/* One warp's online softmax on tensor cores: 16 queries against a tile of KEYS keys at a time.
 * As the mma instruction has it, lane 4 g + t holds rows g and g + 8, and of every 8 columns 2 t and 2 t + 1.
 */
#ifndef LL_KERNELS_CUDA_DEVICE_SOFTMAX_TILE_CUH
#define LL_KERNELS_CUDA_DEVICE_SOFTMAX_TILE_CUH

#include "kernels/cuda/device/attention.cuh"
#include "kernels/cuda/device/reduce.cuh"

constexpr uint32_t WARP_ROWS = 16, LANES_IN_ROW = 4;

/* A row in shared memory. The padding puts the eight rows of an ldmatrix in different banks. */
template <uint32_t HEAD> using tile_row = uint16_t[HEAD + PACK];

template <typename Encoding> __device__ inline uint32_t narrow_pair(float low, float high)
{
    return Encoding::narrow(low) | uint32_t{Encoding::narrow(high)} << 16;
}

template <typename Encoding, uint32_t HEAD, uint32_t KEYS> struct softmax_tile {
    float sums[HEAD / 8][4] = {};
    float largest[2] = {-INFINITY, -INFINITY};
    float weight[2] = {}; /* of this lane's columns alone */
    float scores[KEYS / 8][4];

    /* Into two neighbouring tiles of 8 columns. */
    static __device__ void multiply(float (&left)[4], float (&right)[4], const uint32_t (&a)[4],
                                    const uint32_t (&b)[4])
    {
        constexpr auto mma = std::is_same_v<Encoding, f16> ? ptx::mma_f16 : ptx::mma_bf16;
        mma(left, a, b[0], b[1]);
        mma(right, a, b[2], b[3]);
    }

    __device__ void score(const tile_row<HEAD> *queries, const tile_row<HEAD> *keys)
    {
        const uint32_t lane = threadIdx.x % WARP;
#pragma unroll
        for (uint32_t i = 0; i < KEYS / 2; i++)
            scores[i / 4][i % 4] = 0;
#pragma unroll
        for (uint32_t column = 0; column < HEAD; column += 16) {
            uint32_t q[4], k[4];
            ptx::load_matrices(q, &queries[lane % 16][column + lane / 16 * 8]);
#pragma unroll
            for (uint32_t key = 0; key < KEYS; key += 16) {
                ptx::load_matrices(k, &keys[key + lane / 16 * 8 + lane % 8][column + lane / 8 % 2 * 8]);
                multiply(scores[key / 8], scores[key / 8 + 1], q, k);
            }
        }
    }

    /* Applies `action` to this lane's scores in the upper or lower row, and to each one's place in the tile.
     */
    template <typename Action> __device__ void each_score(uint32_t half, Action action)
    {
#pragma unroll
        for (uint32_t i = 0; i < KEYS / 4; i++)
            action(scores[i / 2][2 * half + i % 2], i / 2 * 8 + threadIdx.x % LANES_IN_ROW * 2 + i % 2);
    }

    /* Turns a row's scores into weights, and rescales what it has summed so far. */
    __device__ void weigh(uint32_t half, float scale, uint32_t first_key, key_range seen)
    {
        each_score(half, [&](float &s, uint32_t) { s *= scale; });
        if (first_key < seen.begin || first_key + KEYS > seen.end)
            each_score(half, [&](float &s, uint32_t key) {
                s = first_key + key >= seen.begin && first_key + key < seen.end ? s : -INFINITY;
            });
        float top = largest[half];
        each_score(half, [&](float &s, uint32_t) { top = fmaxf(top, s); });
        top = across_lanes<largest_of>(top, LANES_IN_ROW);
        const float shift = shift_for(top), kept = __expf(largest[half] - shift);
        largest[half] = top;
        weight[half] *= kept;
        each_score(half, [&](float &s, uint32_t) {
            s = __expf(s - shift);
            weight[half] += s;
        });
#pragma unroll
        for (uint32_t i = 0; i < HEAD / 4; i++)
            sums[i / 2][2 * half + i % 2] *= kept;
    }

    /* Two tiles of one product lie in the lanes just as the next product wants its left operand. */
    __device__ void add_values(const tile_row<HEAD> *values)
    {
        const uint32_t lane = threadIdx.x % WARP;
#pragma unroll
        for (uint32_t key = 0; key < KEYS; key += 16) {
            uint32_t p[4], v[4];
#pragma unroll
            for (uint32_t i = 0; i < 4; i++)
                p[i] = narrow_pair<Encoding>(scores[key / 8 + i / 2][i % 2 * 2],
                                             scores[key / 8 + i / 2][i % 2 * 2 + 1]);
#pragma unroll
            for (uint32_t column = 0; column < HEAD; column += 16) {
                ptx::load_transposed(v, &values[key + lane % 16][column + lane / 16 * 8]);
                multiply(sums[column / 8], sums[column / 8 + 1], p, v);
            }
        }
    }

    /* Applies `action` to each of this lane's pairs of sums in a row, and to the pair's column. */
    template <typename Action> __device__ void each_pair(uint32_t half, uint32_t width, Action action) const
    {
#pragma unroll
        for (uint32_t i = 0; i < HEAD / 8; i++)
            if (i * 8 < width)
                action(sums[i][2 * half], sums[i][2 * half + 1], i * 8 + threadIdx.x % LANES_IN_ROW * 2);
    }
};

#endif
