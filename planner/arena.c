/* The packer: first fit, in each of a few orders, until one meets the lower bound.
 * A buffer is compared only with those alive beside it, so the work grows linearly with a model's depth. */
#include "planner/arena.h"

#include <stdbool.h>

#include "base/array.h"
#include "base/size.h"

/* Something to sort: by key, and then by value. */
typedef struct pair {
    uint64_t key, value;
} pair;

typedef struct packer {
    ll_buffer *buffers;
    size_t count;
    size_t *first; /* the neighbours of buffer i are neighbours[first[i]] up to neighbours[first[i + 1]] */
    size_t *neighbours;
    pair *order;
    pair *taken;       /* the start and end of each placed neighbour of one buffer */
    uint64_t *offsets; /* of the attempt in hand */
} packer;

#define UNPLACED UINT64_MAX

typedef uint64_t rank_fn(const ll_buffer *buffer);

static uint64_t earliest_first(const ll_buffer *buffer)
{
    return buffer->lower;
}

static uint64_t largest_first(const ll_buffer *buffer)
{
    return UINT64_MAX - buffer->bytes;
}

static uint64_t largest_area_first(const ll_buffer *buffer)
{
    return UINT64_MAX - ll_mul(buffer->bytes, buffer->upper - buffer->lower);
}

static int compare_pairs(const void *a, const void *b)
{
    const pair *first = a;
    const pair *second = b;
    return first->key != second->key ? ll_compare(first->key, second->key)
                                     : ll_compare(first->value, second->value);
}

static void sort_buffers(const packer *p, rank_fn *rank)
{
    for (size_t i = 0; i < p->count; i++)
        p->order[i] = (pair){rank(&p->buffers[i]), i};
    qsort(p->order, p->count, sizeof *p->order, compare_pairs);
}

/* Counts each buffer's neighbours into `first`, or, once there is room, lists them and counts back down. */
static void visit_neighbours(const packer *p)
{
    for (size_t i = 0; i < p->count; i++) {
        size_t early = p->order[i].value;
        for (size_t j = i + 1; j < p->count && p->order[j].key < p->buffers[early].upper; j++) {
            size_t late = p->order[j].value;
            if (p->neighbours) {
                p->neighbours[--p->first[early]] = late;
                p->neighbours[--p->first[late]] = early;
            } else {
                p->first[early]++;
                p->first[late]++;
            }
        }
    }
}

static bool find_neighbours(packer *p)
{
    sort_buffers(p, earliest_first);
    visit_neighbours(p);
    for (size_t i = 1; i <= p->count; i++)
        p->first[i] += p->first[i - 1];
    p->neighbours = ll_array(p->first[p->count], sizeof *p->neighbours);
    if (p->neighbours)
        visit_neighbours(p);
    return p->neighbours != NULL;
}

/* The most is alive just as some buffer is born. */
static void find_lower_bound(const packer *p, ll_packing *packing)
{
    for (size_t i = 0; i < p->count; i++) {
        size_t born = p->order[i].value;
        uint64_t alive = p->buffers[born].bytes;
        for (size_t n = p->first[born]; n < p->first[born + 1]; n++)
            if (p->buffers[p->neighbours[n]].lower <= p->buffers[born].lower)
                alive = ll_add(alive, p->buffers[p->neighbours[n]].bytes);
        if (alive > packing->lower_bound_bytes) {
            packing->lower_bound_bytes = alive;
            packing->peak_time = p->buffers[born].lower;
        }
    }
}

static uint64_t lowest_gap(const packer *p, size_t buffer)
{
    size_t count = 0;
    for (size_t n = p->first[buffer]; n < p->first[buffer + 1]; n++) {
        size_t other = p->neighbours[n];
        if (p->offsets[other] != UNPLACED)
            p->taken[count++] = (pair){p->offsets[other], ll_add(p->offsets[other], p->buffers[other].bytes)};
    }
    qsort(p->taken, count, sizeof *p->taken, compare_pairs);
    uint64_t offset = 0;
    for (size_t i = 0; i < count && ll_add(offset, p->buffers[buffer].bytes) > p->taken[i].key; i++)
        offset = ll_max(offset, p->taken[i].value);
    return offset;
}

static uint64_t first_fit(const packer *p, rank_fn *rank)
{
    uint64_t arena_bytes = 0;
    sort_buffers(p, rank);
    for (size_t i = 0; i < p->count; i++)
        p->offsets[i] = UNPLACED;
    for (size_t i = 0; i < p->count; i++) {
        size_t buffer = p->order[i].value;
        p->offsets[buffer] = lowest_gap(p, buffer);
        arena_bytes = ll_max(arena_bytes, ll_add(p->offsets[buffer], p->buffers[buffer].bytes));
    }
    return arena_bytes;
}

static ll_status keep_best(const packer *p, ll_packing *packing, ll_error *error)
{
    static rank_fn *const ranks[] = {largest_area_first, largest_first, earliest_first};
    *packing = (ll_packing){.arena_bytes = LL_OVERFLOW};
    find_lower_bound(p, packing);
    for (size_t r = 0; r < LL_COUNT(ranks) && packing->arena_bytes > packing->lower_bound_bytes; r++) {
        uint64_t arena_bytes = first_fit(p, ranks[r]);
        if (arena_bytes >= packing->arena_bytes)
            continue;
        packing->arena_bytes = arena_bytes;
        for (size_t i = 0; i < p->count; i++)
            p->buffers[i].offset = p->offsets[i];
    }
    return packing->arena_bytes == LL_OVERFLOW ? LL_REFUSE(error, "the arena's size overflows 64 bits")
                                               : LL_OK;
}

ll_status ll_arena_pack(ll_buffer *buffers, size_t count, ll_packing *packing, ll_error *error)
{
    packer p = {
        .buffers = buffers,
        .count = count,
        .first = ll_array(count + 1, sizeof *p.first),
        .order = ll_array(count, sizeof *p.order),
        .taken = ll_array(count, sizeof *p.taken),
        .offsets = ll_array(count, sizeof *p.offsets),
    };
    bool ready = p.first && p.order && p.taken && p.offsets && find_neighbours(&p);
    ll_status status = ready ? keep_best(&p, packing, error) : LL_NO_MEMORY(error);
    free(p.first);
    free(p.neighbours);
    free(p.order);
    free(p.taken);
    free(p.offsets);
    return status;
}
