/* The passes of a level. Each strides over its work, so it serves a kernel of its own and a phase of the
 * persistent one alike. Every thread of the grid calls it. A bitmap's word here is a warp's 32 nodes. */
#ifndef LL_KERNELS_CUDA_DEVICE_FRONTIER_CUH
#define LL_KERNELS_CUDA_DEVICE_FRONTIER_CUH

#include "kernels/cuda/device/launch.cuh"
#include "kernels/cuda/device/reduce.cuh"

namespace frontier
{

using wide = unsigned long long;

/* What a level has found so far. */
struct counts {
    uint32_t nodes, edges;
    wide examined;
    uint32_t drained;
    wide pulled; /* the blocks that `hybrid` pulls into */
};

/* All but the result is zero between launches. The persistent kernel goes round the three counts. */
struct workspace {
    ll_frontier result;
    counts of_level[3];
};

static_assert(sizeof(workspace) <= LL_FRONTIER_WORKSPACE_BYTES, "the plan grants the workspace");

/* Of the frontier, in the queue. */
struct slice {
    uint32_t head, nodes, edges;
};

__device__ inline workspace &workspace_of(const ll_frontier_memory &memory)
{
    return *reinterpret_cast<workspace *>(memory.workspace);
}

__device__ inline uint32_t *warp_words(uint64_t *bitmap)
{
    return reinterpret_cast<uint32_t *>(bitmap);
}

__host__ __device__ inline uint32_t warp_word_count(const ll_frontier_memory &memory)
{
    return ll_bitmap_words(memory.graph.node_count) * (LL_WORD_NODES / WARP);
}

__device__ inline uint32_t own_thread()
{
    return blockIdx.x * blockDim.x + threadIdx.x;
}

__device__ inline uint32_t all_threads()
{
    return gridDim.x * blockDim.x;
}

__device__ inline void add_across_warp(uint32_t value, uint32_t *to)
{
    value = across_lanes<sum_of>(value);
    if (value && threadIdx.x % WARP == 0)
        atomicAdd(to, value);
}

/* A pass examines an edge at most once, so a warp's sum fits 32 bits. */
__device__ inline void add_examined(uint32_t examined, counts &next)
{
    examined = across_lanes<sum_of>(examined);
    if (examined && threadIdx.x % WARP == 0)
        atomicAdd(&next.examined, wide{examined});
}

__device__ inline void start(const ll_frontier_memory &memory, uint32_t source, bool in_bitmap)
{
    for (uint32_t node = own_thread(); node < memory.graph.node_count; node += all_threads())
        memory.depths[node] = node == source ? 0 : LL_UNREACHED;
    for (uint32_t word = own_thread(); word < warp_word_count(memory); word += all_threads()) {
        const uint32_t bits = word == source / WARP ? 1U << source % WARP : 0;
        warp_words(memory.seen)[word] = bits;
        if (memory.fresh)
            warp_words(memory.fresh)[word] = in_bitmap ? bits : 0;
    }
    if (!in_bitmap && own_thread() == 0)
        memory.queue[0] = source;
}

/* Moves any `count` of the frontier's nodes from the bitmap to the start of the queue. Earlier slices may
 * have put nodes of the next level among them. */
__device__ inline void drain(const ll_frontier_memory &memory, const ll_frontier &from, uint32_t count,
                             counts &next)
{
    for (uint32_t word = own_thread(); word < warp_word_count(memory); word += all_threads()) {
        const uint32_t held = warp_words(memory.fresh)[word];
        uint32_t wanted = held;
        for (uint32_t bits = count < from.nodes ? held : 0; bits; bits &= bits - 1)
            if (memory.depths[word * WARP + uint32_t(__ffs(int(bits)) - 1)] != from.level)
                wanted ^= bits & (0 - bits);
        if (!wanted)
            continue;
        uint32_t left = wanted;
        for (uint32_t place = atomicAdd(&next.drained, uint32_t(__popc(wanted))); left && place < count;
             left &= left - 1)
            memory.queue[place++] = word * WARP + uint32_t(__ffs(int(left)) - 1);
        warp_words(memory.fresh)[word] = held ^ wanted ^ left;
    }
}

/* Each node's edges are shared by 2 to this many threads: about one for each edge of the mean node. */
__host__ __device__ inline uint32_t team_shift(slice pushed)
{
    uint32_t shift = 0;
    while (uint64_t{pushed.nodes} << (shift + 1) <= pushed.edges)
        shift++;
    return shift;
}

/* `found` is where in the queue the next frontier starts, or null for the bitmap. */
__device__ inline void push(const ll_frontier_memory &memory, slice pushed, uint32_t depth, wide skipped,
                            uint32_t *found, counts &next)
{
    const ll_adjacency out = memory.graph.out;
    const uint32_t block_shift = ll_block_shift(memory.graph.node_count);
    const uint32_t shift = team_shift(pushed);
    const uint64_t team = uint64_t{1} << shift;
    uint32_t edges = 0;
    uint32_t examined = 0;
    for (uint64_t item = own_thread(); item < pushed.nodes * team; item += all_threads()) {
        const uint32_t from = memory.queue[pushed.head + (item >> shift)];
        const uint32_t end = out.starts[from + 1];
        for (uint64_t edge = out.starts[from] + (item & (team - 1)); edge < end; edge += team) {
            const uint32_t node = out.nodes[edge];
            if (skipped >> (node >> block_shift) & 1)
                continue;
            examined++;
            uint32_t *word = &warp_words(memory.seen)[node / WARP];
            const uint32_t bit = 1U << node % WARP;
            if (*word & bit || atomicOr(word, bit) & bit)
                continue;
            memory.depths[node] = depth;
            edges += out.starts[node + 1] - out.starts[node];
            const uint32_t place = atomicAdd(&next.nodes, 1U);
            if (found)
                found[place] = node;
            else
                atomicOr(&warp_words(memory.fresh)[node / WARP], bit);
        }
    }
    add_across_warp(edges, &next.edges);
    add_examined(examined, next);
    if (own_thread() == 0)
        next.drained = 0;
}

/* A thread takes a node, and its warp writes their word of `fresh`. */
__device__ inline void pull(const ll_frontier_memory &memory, uint32_t depth, wide blocks, counts &next)
{
    const ll_adjacency in = memory.graph.in;
    const uint32_t block_shift = ll_block_shift(memory.graph.node_count);
    const uint32_t *seen = warp_words(memory.seen);
    uint32_t nodes = 0;
    uint32_t edges = 0;
    uint32_t examined = 0;
    for (uint32_t node = own_thread(); node < warp_word_count(memory) * WARP; node += all_threads()) {
        bool found = false;
        if (blocks >> (node >> block_shift) & 1 &&
            ll_open_nodes(&memory, node / LL_WORD_NODES) & ll_bit_of(node))
            for (uint32_t edge = in.starts[node], end = in.starts[node + 1]; edge < end && !found; edge++) {
                examined++;
                found = seen[in.nodes[edge] / WARP] >> in.nodes[edge] % WARP & 1;
            }
        if (found) {
            memory.depths[node] = depth;
            edges += memory.graph.out.starts[node + 1] - memory.graph.out.starts[node];
            nodes++;
        }
        const uint32_t word = __ballot_sync(ALL_LANES, found);
        if (node % WARP == 0)
            warp_words(memory.fresh)[node / WARP] = word;
    }
    add_across_warp(nodes, &next.nodes);
    add_across_warp(edges, &next.edges);
    add_examined(examined, next);
}

/* What a pull found counts as seen only when the whole pull has ended. */
__device__ inline void settle(const ll_frontier_memory &memory)
{
    for (uint32_t word = own_thread(); word < ll_bitmap_words(memory.graph.node_count); word += all_threads())
        memory.seen[word] |= memory.fresh[word];
}

__device__ inline ll_frontier after(const ll_frontier &from, const counts &found, bool in_bitmap)
{
    ll_frontier next = ll_frontier_after(&from);
    next.nodes = found.nodes;
    next.edges = found.edges;
    next.examined += found.examined;
    next.in_bitmap = in_bitmap;
    next.head = in_bitmap ? 0 : from.head + from.nodes;
    return next;
}

} // namespace frontier

#endif
