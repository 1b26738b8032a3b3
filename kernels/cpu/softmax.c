/* Online softmax over the paged cache. Each run of keys, and then its values, is widened once into a panel
 * and multiplied with all the queries of the tile, while the next run's pages are fetched. */
#include "kernels/cpu/softmax.h"

#include <math.h>
#include <string.h>

#include "kernels/cpu/cache.h"

enum {
    MOST_PAGED_QUERIES = 2 * LL_TILE_ROWS
};

_Static_assert(LL_TILE_KEYS == LL_STRIP_COUNT * LL_STRIP, "strips cover a run");
_Static_assert((int)LL_TILE_KEYS <= (int)LL_MOST_SPANS, "each key may lie in a page of its own");

typedef struct pass {
    const ll_job *job;
    const ll_op *op;
    const ll_query_tile *tile;
    const uint32_t *blocks;
    size_t stride; /* of the queries, and of the values in the panel and in the result */
    float *queries, *scores, *panel;
    ll_softmax result;
    ll_lookahead lookahead;
    uint32_t positions[LL_TILE_QUERIES];
} pass;

/* Positions from `first` up to `end`. */
typedef struct run {
    size_t first, end;
} run;

size_t ll_query_offset(const ll_op *op, const ll_query_tile *tile, size_t query, size_t width)
{
    uint32_t group = op->heads / op->kv_heads;
    uint32_t number = (uint32_t)(tile->first_query + query);
    size_t row = tile->sequence->first_row + number / group;
    return row * width + (tile->kv_head * group + number % group) * op->head_dim;
}

size_t ll_softmax_scratch_floats(const ll_op *op)
{
    size_t stride = ll_head_stride(op);
    return LL_TILE_QUERIES * (2 * stride + LL_TILE_KEYS + 2) + LL_TILE_KEYS * stride;
}

static void lay_out(pass *p, float *scratch)
{
    p->panel = scratch;
    p->queries = p->panel + LL_TILE_KEYS * p->stride;
    p->result.values = p->queries + LL_TILE_QUERIES * p->stride;
    p->scores = p->result.values + LL_TILE_QUERIES * p->stride;
    p->result.largest = p->scores + (size_t)LL_TILE_QUERIES * LL_TILE_KEYS;
    p->result.total = p->result.largest + LL_TILE_QUERIES;
}

static void load_queries(pass *p)
{
    const ll_op *op = p->op;
    const float *qkv = p->job->launch->inputs[0];
    for (size_t i = 0; i < p->tile->queries; i++) {
        const float *query = qkv + ll_query_offset(op, p->tile, i, op->input_width);
        p->job->set->scale(p->queries + i * p->stride, query, op->scale, op->head_dim);
        uint32_t token = (uint32_t)(p->tile->first_query + i) / (op->heads / op->kv_heads);
        p->positions[i] = p->tile->sequence->context + token;
        p->result.largest[i] = -INFINITY;
        p->result.total[i] = 0;
    }
    memset(p->result.values, 0, p->tile->queries * p->stride * sizeof(float));
}

/* Runs end on multiples of their size, so that they cover whole pages. */
static run run_from(const pass *p, size_t first)
{
    return (run){first, ll_min(ll_round_up(first + 1, LL_TILE_KEYS), p->tile->end_key)};
}

static const char *page_of(const pass *p, size_t block_index)
{
    return ll_page(p->job->launch, p->blocks[block_index], p->tile->kv_head);
}

/* Fills the panel with the run's keys as columns, or with its values as rows. Either way it fetches half of
 * the keys that come a run later. */
static void gather(const pass *p, run keys, bool values)
{
    const ll_op *op = p->op;
    size_t block_index = (uint32_t)keys.first / op->block_size;
    size_t place = (uint32_t)keys.first % op->block_size;
    size_t blocks_ahead = LL_TILE_KEYS / op->block_size;
    size_t last_block = (uint32_t)(p->tile->end_key - 1) / op->block_size;
    for (size_t done = 0; done < keys.end - keys.first; block_index++, place = 0) {
        size_t count = ll_min(op->block_size - place, keys.end - keys.first - done);
        ll_elements page = {page_of(p, block_index), op->cache_format};
        const char *ahead = page_of(p, ll_min(block_index + blocks_ahead, last_block));
        if (values) {
            ll_elements first = ll_elements_from(page, (op->block_size + place) * op->head_dim);
            ll_matrix rows = {first, count, op->head_dim, op->head_dim};
            p->job->set->widen(p->panel + done * p->stride, p->stride, &rows,
                               ahead + ll_half_page_bytes(op) / 2);
        } else {
            ll_matrix columns = {ll_elements_from(page, place), op->head_dim, count, op->block_size};
            p->job->set->widen(p->panel + done, LL_TILE_KEYS, &columns, ahead);
        }
        done += count;
    }
}

/* The products fetch the pages that start within the next run, from `offset` on. */
static void look_past(pass *p, run keys, size_t rows, size_t offset)
{
    const ll_op *op = p->op;
    run next = run_from(p, keys.end);
    p->lookahead.span_count = 0;
    p->lookahead.span_bytes = 2 * ll_half_page_bytes(op) - offset;
    for (size_t i = ll_ceil_div(next.first, op->block_size); i * op->block_size < next.end; i++)
        p->lookahead.spans[p->lookahead.span_count++] = page_of(p, i) + offset;
    ll_lookahead_start(&p->lookahead, 2 * ll_product_steps(p->job->set, rows, LL_TILE_KEYS, op->head_dim));
}

static bool reads_in_place(const pass *p, run keys, size_t rows)
{
    const ll_kernel_set *set = p->job->set;
    return set->multiply_paged && rows <= MOST_PAGED_QUERIES && keys.first % LL_TILE_KEYS == 0 &&
           p->op->block_size % LL_STRIP == 0 && p->op->head_dim % (uint32_t)set->tile_columns == 0;
}

/* Covers a whole run. What lies past the last key is stale or repeated, but finite, and gets no weight. */
static void multiply_in_place(pass *p, run keys, bool values, ll_product *product)
{
    const ll_op *op = p->op;
    ll_strips strips = {.format = op->cache_format, .are_rows = values};
    for (size_t i = 0; i < LL_STRIP_COUNT; i++) {
        uint32_t position = (uint32_t)ll_min(keys.first + i * LL_STRIP, (keys.end - 1) / LL_STRIP * LL_STRIP);
        size_t place = position % op->block_size;
        size_t index = values ? (op->block_size + place) * op->head_dim : place;
        strips.starts[i] = page_of(p, position / op->block_size) + index * ll_element_bytes(op->cache_format);
    }
    product->b_stride = values ? op->head_dim : op->block_size;
    if (values)
        product->depth = ll_round_up(product->depth, LL_STRIP);
    else
        product->columns = LL_TILE_KEYS;
    p->job->set->multiply_paged(product, &strips, &p->lookahead);
}

/* Completes the product with the run's keys or values as its b. */
static void multiply_by(pass *p, run keys, bool values, ll_product product)
{
    if (reads_in_place(p, keys, product.rows)) {
        multiply_in_place(p, keys, values, &product);
        return;
    }
    gather(p, keys, values);
    product.b = p->panel;
    product.b_stride = values ? p->stride : LL_TILE_KEYS;
    p->job->set->multiply(&product, &p->lookahead);
}

/* Turns a query's scores into weights, with 0 for the keys that it may not see. It sees at least one. */
static void weigh(pass *p, size_t query, run keys)
{
    float *scores = p->scores + query * LL_TILE_KEYS;
    size_t first = ll_surplus(ll_first_visible(p->op, p->positions[query]), keys.first);
    size_t end = ll_min(p->positions[query] + 1, keys.end) - keys.first;
    float before = p->result.largest[query];
    float sum = p->job->set->exponentiate(scores + first, end - first, &p->result.largest[query]);
    if (first > 0)
        memset(scores, 0, first * sizeof *scores);
    if (end < LL_TILE_KEYS)
        memset(scores + end, 0, (LL_TILE_KEYS - end) * sizeof *scores);
    if (p->result.largest[query] > before && p->result.total[query] > 0) {
        float decay = ll_decay(before, p->result.largest[query]);
        float *values = p->result.values + query * p->stride;
        p->job->set->scale(values, values, decay, p->op->head_dim);
        p->result.total[query] *= decay;
    }
    p->result.total[query] += sum;
}

/* The queries that see any of the keys. */
static run audience(const pass *p, run keys)
{
    run queries = {0, p->tile->queries};
    while (queries.first < queries.end && p->positions[queries.first] < keys.first)
        queries.first++;
    while (queries.first < queries.end && ll_first_visible(p->op, p->positions[queries.end - 1]) >= keys.end)
        queries.end--;
    return queries;
}

static void attend_run(pass *p, run keys)
{
    run queries = audience(p, keys);
    size_t rows = queries.end - queries.first;
    size_t count = keys.end - keys.first;
    size_t head_dim = p->op->head_dim;
    float *scores = p->scores + queries.first * LL_TILE_KEYS;
    float *values = p->result.values + queries.first * p->stride;
    look_past(p, keys, rows, reads_in_place(p, keys, rows) ? 0 : ll_half_page_bytes(p->op));

    ll_product scoring = {.a = p->queries + queries.first * p->stride,
                          .a_stride = p->stride,
                          .c = scores,
                          .c_stride = LL_TILE_KEYS,
                          .rows = rows,
                          .columns = count,
                          .depth = head_dim};
    multiply_by(p, keys, false, scoring);
    for (size_t query = queries.first; query < queries.end; query++)
        weigh(p, query, keys);
    ll_product mixing = {.a = scores,
                         .a_stride = LL_TILE_KEYS,
                         .c = values,
                         .c_stride = p->stride,
                         .rows = rows,
                         .columns = head_dim,
                         .depth = count,
                         .accumulates = true};
    multiply_by(p, keys, true, mixing);
}

ll_softmax ll_softmax_attend(const ll_job *job, const ll_query_tile *tile, float *scratch)
{
    pass p = {.job = job,
              .op = &job->launch->op,
              .tile = tile,
              .blocks = job->dispatch->batch.blocks + tile->sequence->first_block,
              .stride = ll_head_stride(&job->launch->op)};
    lay_out(&p, scratch);
    load_queries(&p);
    for (run keys = run_from(&p, tile->first_key); keys.first < keys.end; keys = run_from(&p, keys.end))
        attend_run(&p, keys);
    return p.result;
}
