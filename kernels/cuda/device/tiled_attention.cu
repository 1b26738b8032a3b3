/* Attention on tensor cores, for 16-bit activations and a cache in the same format.
 *
 * A block's queries all share one KV head. They are numbered token by token, and within a token head by head,
 * so a key is read once for its whole group. In prefill a block is four warps with 64 queries. In decode it
 * is one warp, with one split of the context. Keys arrive while values are in use, and vice versa. */
#include "kernels/cuda/device/softmax_tile.cuh"

namespace
{

constexpr uint32_t PREFILL_WARPS = 4, PREFILL_ROWS = PREFILL_WARPS * WARP_ROWS;
constexpr uint32_t ROW_COPIERS = 8; /* neighbouring threads, which copy 128 contiguous bytes */
constexpr uint32_t WIDEST_HEAD = 256;

/* One block's work. */
struct assignment {
    uint32_t index;
    ll_batch_sequence sequence;
    uint32_t kv_head, first_query, query_count; /* the count is the whole sequence's */
    key_range keys;                             /* empty if there is nothing to do */
};

/* Sequence i's blocks are numbered from i + its first query / 64, which leaves it room without a prefix sum.
 * The grid runs backwards, so that the blocks with the most keys start first. */
__device__ assignment assign_prefill(const attention_task &t)
{
    const auto start_of = [&](uint32_t i) {
        return i + t.batch.sequences[i].first_row * t.group / PREFILL_ROWS;
    };
    const uint32_t tile = (gridDim.x - 1 - blockIdx.x) / t.op.kv_heads, index = t.sequence_at(tile, start_of);
    const ll_batch_sequence s = t.batch.sequences[index];
    assignment a = {
        index, s, blockIdx.x % t.op.kv_heads, (tile - start_of(index)) * PREFILL_ROWS, s.new_tokens * t.group,
        {}};
    if (s.new_tokens > 1 && a.first_query < a.query_count) {
        const uint32_t last_query = min(a.first_query + PREFILL_ROWS, a.query_count) - 1;
        a.keys = {t.seen_from(s.context + a.first_query / t.group).begin,
                  s.context + last_query / t.group + 1};
    }
    return a;
}

__device__ assignment assign_decode(const attention_task &t)
{
    const ll_batch_sequence s = t.batch.sequences[blockIdx.x];
    assignment a = {blockIdx.x, s, blockIdx.y % t.op.kv_heads, blockIdx.y / t.op.kv_heads * WARP_ROWS,
                    t.group,    {}};
    if (s.new_tokens == 1)
        a.keys = t.split_of(t.seen_from(s.context), blockIdx.z);
    return a;
}

template <typename Encoding, uint32_t HEAD, uint32_t WARPS> struct block {
    static constexpr uint32_t THREADS = WARPS * WARP, ROWS = WARPS * WARP_ROWS;
    static constexpr uint32_t KEYS = WARPS == 1 || HEAD > 128 ? 32 : 64; /* as registers allow */
    static constexpr uint32_t ROWS_AT_ONCE = THREADS / ROW_COPIERS;
    using softmax = softmax_tile<Encoding, HEAD, KEYS>;

    struct tiles {
        tile_row<HEAD> queries[ROWS], keys[KEYS], values[KEYS];
    };

    /* Where this thread's rows of a tile come from. A row without a source becomes zeros. */
    template <uint32_t COUNT> struct sources {
        const char *at[COUNT / ROWS_AT_ONCE];
    };

    const attention_task &t;
    const assignment a;

    template <uint32_t COUNT, typename Source> __device__ sources<COUNT> locate(Source source_of) const
    {
        sources<COUNT> found;
#pragma unroll
        for (uint32_t i = 0; i < COUNT / ROWS_AT_ONCE; i++)
            found.at[i] = source_of(i * ROWS_AT_ONCE + threadIdx.x / ROW_COPIERS);
        return found;
    }

    __device__ sources<KEYS> locate_keys(uint32_t first) const
    {
        return locate<KEYS>([&](uint32_t row) {
            return first + row < a.keys.end ? t.key_at(t.table_of(a.sequence), first + row, a.kv_head).address
                                            : nullptr;
        });
    }

    template <uint32_t COUNT>
    __device__ void fetch(tile_row<HEAD> (&tile)[COUNT], const sources<COUNT> &from, size_t offset) const
    {
#pragma unroll
        for (uint32_t i = 0; i < COUNT / ROWS_AT_ONCE; i++)
#pragma unroll
            for (uint32_t start = 0; start < HEAD; start += ROW_COPIERS * PACK) {
                const uint32_t column = start + threadIdx.x % ROW_COPIERS * PACK;
                const bool wanted = from.at[i] && column < t.op.head_dim;
                ptx::copy_async(&tile[i * ROWS_AT_ONCE + threadIdx.x / ROW_COPIERS][column],
                                wanted ? from.at[i] + (offset + column) * sizeof(uint16_t) : t.cache, wanted);
            }
    }

    __device__ uint32_t head_of(uint32_t query) const
    {
        return a.kv_head * t.group + query % t.group;
    }

    __device__ uint32_t own_query(uint32_t half) const
    {
        return a.first_query + threadIdx.x / WARP * WARP_ROWS + half * 8 + threadIdx.x % WARP / LANES_IN_ROW;
    }

    __device__ key_range seen_by(uint32_t query) const
    {
        const key_range all = t.seen_from(a.sequence.context + query / t.group);
        return {all.begin, min(all.end, a.keys.end)};
    }

    __device__ void fetch_queries(tiles &shared) const
    {
        const sources<ROWS> queries = locate<ROWS>([&](uint32_t row) {
            const uint32_t query = a.first_query + row;
            return query < a.query_count ? t.input_row(a.sequence.first_row + query / t.group)
                                               .from(head_of(query) * t.op.head_dim)
                                               .address
                                         : nullptr;
        });
        fetch(shared.queries, queries, 0);
    }

    /* Two groups of copies are always under way, and the older is needed next. The last two are empty. */
    __device__ void attend(softmax &own) const
    {
        tiles &shared = ptx::shared<tiles>();
        const key_range seen[2] = {seen_by(own_query(0)), seen_by(own_query(1))};
        sources<KEYS> next = locate_keys(a.keys.begin);
        fetch_queries(shared);
        fetch(shared.keys, next, 0);
        ptx::commit_copies();
        for (uint32_t first = a.keys.begin; first < a.keys.end; first += KEYS) {
            fetch(shared.values, next, t.value_offset());
            ptx::commit_copies();
            next = locate_keys(first + KEYS);
            ptx::await_copies<1>();
            __syncthreads();
            own.template score<HEAD>(shared.queries + threadIdx.x / WARP * WARP_ROWS, shared.keys, 0);
            __syncthreads();
            if (first + KEYS < a.keys.end)
                fetch(shared.keys, next, 0);
            ptx::commit_copies();
            own.weigh(0, t.op, first, seen[0]);
            own.weigh(1, t.op, first, seen[1]);
            ptx::await_copies<1>();
            __syncthreads();
            own.add_values(shared.values, 0);
            __syncthreads();
        }
    }

    __device__ void write(const softmax &own, uint32_t half) const
    {
        const uint32_t query = own_query(half), row = a.sequence.first_row + query / t.group;
        own.write(half, t, {query < a.query_count, row, head_of(query), WARPS == 1 && t.splits > 1, a.index},
                  0);
    }
};

template <typename Encoding, uint32_t HEAD, uint32_t WARPS>
__global__ void __launch_bounds__(WARPS *WARP) tiled_attention(const __grid_constant__ attention_task t)
{
    ptx::await_turn();
    const block<Encoding, HEAD, WARPS> work = {t, WARPS == 1 ? assign_decode(t) : assign_prefill(t)};
    if (work.a.keys.begin >= work.a.keys.end)
        return;
    typename block<Encoding, HEAD, WARPS>::softmax own;
    work.attend(own);
    work.write(own, 0);
    work.write(own, 1);
}

/* A narrower head is padded with zeros to the next width that has a kernel. */
template <uint32_t WARPS, uint32_t HEAD = 64>
ll_status launch_tiles(const ll_cuda_job *job, const attention_task &t, dim3 blocks, ll_error *error)
{
    if constexpr (HEAD < WIDEST_HEAD)
        if (t.op.head_dim > HEAD)
            return launch_tiles<WARPS, 2 * HEAD>(job, t, blocks, error);
    const auto kernel =
        t.op.cache_format == LL_F16 ? tiled_attention<f16, HEAD, WARPS> : tiled_attention<bf16, HEAD, WARPS>;
    return launch(job->queue, kernel, {blocks, WARPS * WARP, sizeof(typename block<f16, HEAD, WARPS>::tiles)},
                  t, error);
}

} // namespace

bool tiled_attention_takes(const attention_task &t)
{
    return t.suits_tensor_cores() && !t.op.latent_dim && t.op.head_dim <= WIDEST_HEAD;
}

ll_status tiled_prefill(const ll_cuda_job *job, const attention_task &t, ll_error *error)
{
    const uint32_t tiles = t.sequences + t.rows * t.group / PREFILL_ROWS;
    return launch_tiles<PREFILL_WARPS>(job, t, dim3(tiles * t.op.kv_heads), error);
}

uint32_t tiled_decode_blocks(const attention_task &t)
{
    return t.op.kv_heads * ceil_div(t.group, WARP_ROWS);
}

ll_status tiled_decode(const ll_cuda_job *job, const attention_task &t, ll_error *error)
{
    return launch_tiles<1>(job, t, dim3(t.sequences, tiled_decode_blocks(t), t.splits), error);
}
