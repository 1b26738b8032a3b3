/* Online softmax: a run of keys at a time is scored, weighed and mixed into the result, which is rescaled
 * whenever a query's largest score rises. */
#include "kernels/cpu/softmax.h"

#include <string.h>

typedef struct pass {
    const ll_job *job;
    const ll_op *op;
    const ll_query_tile *tile;
    size_t stride; /* of the queries, and of the result's values */
    float *queries, *scores;
    uint32_t positions[LL_TILE_QUERIES];
    ll_cache_reader cache;
    ll_softmax result;
} pass;

size_t ll_query_offset(const ll_op *op, const ll_query_tile *tile, size_t query, size_t width)
{
    uint32_t group = op->heads / op->kv_heads;
    uint32_t number = (uint32_t)(tile->first_query + query);
    size_t row = tile->sequence->first_row + number / group;
    return row * width + (tile->kv_head * group + number % group) * op->head_dim;
}

static void lay_out(pass *p, float *scratch)
{
    p->cache.panel = scratch;
    p->queries = p->cache.panel + LL_RUN_KEYS * p->stride;
    p->result.values = p->queries + LL_TILE_QUERIES * p->stride;
    p->scores = p->result.values + LL_TILE_QUERIES * p->stride;
    p->result.largest = p->scores + (size_t)LL_TILE_QUERIES * LL_RUN_KEYS;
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

/* Turns a query's scores into weights, with 0 for the keys that it may not see. It sees at least one. */
static void weigh(pass *p, size_t query, ll_range keys)
{
    float *scores = p->scores + query * LL_RUN_KEYS;
    size_t first = ll_surplus(ll_first_visible(p->op, p->positions[query]), keys.first);
    size_t end = ll_min(p->positions[query] + 1, keys.end) - keys.first;
    for (size_t i = first; p->op->limit > 0 && i < end; i++)
        scores[i] = p->op->limit * tanhf(scores[i] / p->op->limit);
    float before = p->result.largest[query];
    float sum = p->job->set->exponentiate(scores + first, end - first, &p->result.largest[query]);
    if (first > 0)
        memset(scores, 0, first * sizeof *scores);
    if (end < LL_RUN_KEYS)
        memset(scores + end, 0, (LL_RUN_KEYS - end) * sizeof *scores);
    if (p->result.largest[query] > before && p->result.total[query] > 0) {
        float decay = ll_decay(before, p->result.largest[query]);
        float *values = p->result.values + query * p->stride;
        p->job->set->scale(values, values, decay, p->op->head_dim);
        p->result.total[query] *= decay;
    }
    p->result.total[query] += sum;
}

/* The queries that see any of the keys. */
static ll_range audience(const pass *p, ll_range keys)
{
    ll_range queries = {0, p->tile->queries};
    while (queries.first < queries.end && p->positions[queries.first] < keys.first)
        queries.first++;
    while (queries.first < queries.end && ll_first_visible(p->op, p->positions[queries.end - 1]) >= keys.end)
        queries.end--;
    return queries;
}

static void attend_run(pass *p, ll_range keys)
{
    ll_range queries = audience(p, keys);
    size_t rows = queries.end - queries.first;
    float *q = p->queries + queries.first * p->stride;
    float *scores = p->scores + queries.first * LL_RUN_KEYS;
    float *values = p->result.values + queries.first * p->stride;
    ll_cache_seek(&p->cache, keys, rows);
    ll_cache_score(
        &p->cache,
        (ll_product){.rows = rows, .a = q, .a_stride = p->stride, .c = scores, .c_stride = LL_RUN_KEYS});
    for (size_t query = queries.first; query < queries.end; query++)
        weigh(p, query, keys);
    ll_cache_mix(
        &p->cache,
        (ll_product){.rows = rows, .a = scores, .a_stride = LL_RUN_KEYS, .c = values, .c_stride = p->stride});
}

ll_softmax ll_softmax_attend(const ll_job *job, const ll_query_tile *tile, float *scratch)
{
    const uint32_t *blocks = ll_batch_table(&job->dispatch->batch, tile->sequence, job->launch->cache_group);
    pass p = {job, &job->launch->op, tile, ll_head_stride(&job->launch->op),
              .cache = {.job = job, .blocks = blocks, .kv_head = tile->kv_head, .end_key = tile->end_key}};
    lay_out(&p, scratch);
    load_queries(&p);
    for (size_t first = tile->first_key; first < tile->end_key; first = p.cache.run.end)
        attend_run(&p, ll_run_from(first, tile->end_key));
    return p.result;
}
