/* The five topologies of a level. While the frontier is in the queue, `fresh` is all zeros. */
#include "kernels/cpu/frontier.h"

#include <string.h>

#include "base/size.h"

static ll_frontier start(const ll_propagation *launch)
{
    const ll_frontier_memory *memory = &launch->memory;
    size_t bitmap_bytes = ll_bitmap_words(memory->graph.node_count) * sizeof(uint64_t);
    memset(memory->depths, UINT8_MAX, memory->graph.node_count * sizeof *memory->depths);
    memset(memory->seen, 0, bitmap_bytes);
    if (memory->fresh)
        memset(memory->fresh, 0, bitmap_bytes);

    uint32_t source = launch->source;
    memory->depths[source] = 0;
    memory->seen[source / LL_WORD_NODES] |= ll_bit_of(source);
    if (launch->from.in_bitmap && memory->fresh)
        memory->fresh[source / LL_WORD_NODES] = ll_bit_of(source);
    else
        memory->queue[0] = source;
    return launch->from;
}

/* Moves the frontier's next `count` nodes from the bitmap to the start of the queue, and goes on from `word`
 * the next time. Earlier slices may have put nodes of the next level among them. */
static void drain(const ll_frontier_memory *memory, const ll_frontier *from, uint32_t count, uint32_t *word)
{
    bool is_mixed = count < from->nodes;
    for (uint32_t taken = 0; taken < count; *word += taken < count)
        for (uint64_t bits = memory->fresh[*word]; bits && taken < count; bits &= bits - 1) {
            uint32_t node = *word * LL_WORD_NODES + (uint32_t)__builtin_ctzll(bits);
            if (is_mixed && memory->depths[node] != from->level)
                continue;
            memory->fresh[*word] ^= ll_bit_of(node);
            memory->queue[taken++] = node;
        }
}

/* The whole frontier, in the queue. */
static const uint32_t *queued(const ll_cpu_level *level, const ll_frontier *from)
{
    uint32_t word = 0;
    if (from->in_bitmap)
        drain(level->memory, from, from->nodes, &word);
    return level->memory->queue + from->head;
}

static void sparse(ll_cpu_level *level, const ll_frontier *from)
{
    level->next.in_bitmap = false;
    level->next.head = from->head + from->nodes;
    ll_cpu_push(level, queued(level, from), from->nodes, from->edges, 0);
}

static void dense(ll_cpu_level *level, const ll_frontier *from)
{
    (void)from;
    ll_cpu_pull(level, LL_EVERY_BLOCK);
}

/* A portable build has no instruction that counts bits, so this counts in a form that vectorizes. */
static uint32_t count_unseen(const ll_frontier_memory *memory, uint32_t first, uint32_t end)
{
    uint64_t count = 0;
    for (uint32_t word = first; word < end; word++) {
        uint64_t bits = ll_open_nodes(memory, word);
        bits -= bits >> 1 & UINT64_C(0x5555555555555555);
        bits = (bits & UINT64_C(0x3333333333333333)) + (bits >> 2 & UINT64_C(0x3333333333333333));
        bits = (bits + (bits >> 4)) & UINT64_C(0x0f0f0f0f0f0f0f0f);
        bits += bits >> 8;
        bits += bits >> 16;
        count += (bits + (bits >> 32)) & 0x7f;
    }
    return (uint32_t)count;
}

static void hybrid(ll_cpu_level *level, const ll_frontier *from)
{
    const ll_digraph *graph = &level->memory->graph;
    uint32_t words = ll_bitmap_words(graph->node_count);
    uint32_t block_words = (UINT32_C(1) << ll_block_shift(graph->node_count)) / LL_WORD_NODES;
    uint64_t pulled = 0;
    bool pushes = false;
    for (uint32_t block = 0, first = 0; first < words; block++, first += block_words) {
        uint32_t unseen = count_unseen(level->memory, first, (uint32_t)ll_min(first + block_words, words));
        bool pulls = ll_block_pulls(graph, block, unseen, from->edges);
        pulled |= (uint64_t)pulls << block;
        pushes |= !pulls;
    }
    const uint32_t *nodes = pushes ? queued(level, from) : NULL;
    if (pulled)
        ll_cpu_pull(level, pulled);
    if (pushes)
        ll_cpu_push(level, nodes, from->nodes, from->edges, pulled);
}

static void fused(ll_cpu_level *level, const ll_frontier *from)
{
    if (ll_fused_pulls(from->nodes, level->memory->graph.node_count))
        dense(level, from);
    else
        sparse(level, from);
}

static void memory_constrained(ll_cpu_level *level, const ll_frontier *from)
{
    for (uint32_t done = 0, word = 0; done < from->nodes; done += LL_SLICE_NODES) {
        uint32_t count = (uint32_t)ll_min(from->nodes - done, LL_SLICE_NODES);
        if (from->in_bitmap)
            drain(level->memory, from, count, &word);
        const uint32_t *slice = level->memory->queue + (from->in_bitmap ? 0 : from->head + done);
        ll_cpu_push(level, slice, count, (uint32_t)((uint64_t)from->edges * count / from->nodes), 0);
    }
}

void ll_cpu_propagate(ll_thread_pool *pool, const ll_propagation *launch)
{
    static void (*const topologies[])(ll_cpu_level * level, const ll_frontier *from) = {
        [LL_TOPOLOGY_SPARSE] = sparse,
        [LL_TOPOLOGY_DENSE] = dense,
        [LL_TOPOLOGY_HYBRID] = hybrid,
        [LL_TOPOLOGY_FUSED] = fused,
        [LL_TOPOLOGY_MEMORY_CONSTRAINED] = memory_constrained,
    };
    ll_frontier from = launch->from.level == 0 ? start(launch) : launch->from;
    for (uint32_t done = 0; done < launch->levels && from.nodes > 0; done++) {
        ll_cpu_level level = {pool, &launch->memory, ll_frontier_after(&from)};
        topologies[launch->topology](&level, &from);
        from = level.next;
    }
    *launch->memory.workspace = from;
}
