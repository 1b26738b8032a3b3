/* The paged KV cache on the CPU: writing tokens into it, and multiplying by what it holds. */
#ifndef LL_KERNELS_CPU_CACHE_H
#define LL_KERNELS_CPU_CACHE_H

#include "kernels/cpu/job.h"

/* From `first` up to `end`. */
typedef struct ll_range {
    size_t first, end;
} ll_range;

/* Reads one KV head of one sequence, a run of positions at a time. */
typedef struct ll_cache_reader {
    const ll_job *job;
    const uint32_t *blocks;
    size_t kv_head, end_key;
    float *panel; /* LL_RUN_KEYS * ll_head_stride floats */

    /* Set by ll_cache_seek. */
    ll_range run;
    bool in_place;
    ll_lookahead lookahead;
} ll_cache_reader;

/* Runs end on multiples of their size, so that they cover whole pages. Past `end_key` the run is empty. */
static inline ll_range ll_run_from(size_t first, size_t end_key)
{
    return (ll_range){first, ll_min(ll_round_up(first + 1, LL_RUN_KEYS), end_key)};
}

/* Stores the keys and values of one row of the job's qkv. */
void ll_cache_write(const ll_job *job, size_t row);

/* Moves to a run that `queries` rows will be multiplied by. The run after it is fetched meanwhile. */
void ll_cache_seek(ll_cache_reader *reader, ll_range run, size_t queries);
/* Both take a product that has only its rows, a and c. A row of scores or weights is LL_RUN_KEYS wide. Past
 * the run's end, scores may be written with anything, and weights must be 0. */
void ll_cache_score(ll_cache_reader *reader, ll_product product); /* c = a k^T */
void ll_cache_mix(ll_cache_reader *reader, ll_product product);   /* c += a v */

#endif
