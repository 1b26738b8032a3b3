/* Steps: what one dispatch executes. */
#ifndef LL_OPS_STEP_H
#define LL_OPS_STEP_H

#include <stdbool.h>
#include <stdint.h>

#include "ops/operation.h"

/* The largest step that a plan allows. */
typedef struct ll_limits {
    uint32_t tokens;     /* new tokens in a step */
    uint32_t sequences;  /* sequences in a step */
    uint32_t length;     /* tokens in a sequence */
    uint32_t block_size; /* tokens in a block of the cache */
} ll_limits;

/* One sequence's share of a step. */
typedef struct ll_sequence {
    uint32_t request;       /* its index in the traffic */
    uint32_t context;       /* its tokens that are already cached */
    uint32_t new_tokens;    /* at least 1 */
    bool outputs;           /* whether its last new token produces the next one */
    const uint32_t *blocks; /* its block table, which covers context + new_tokens */
} ll_sequence;

typedef struct ll_step {
    const ll_sequence *sequences;
    uint32_t sequence_count;
} ll_step;

/* The rows of a step's tensors. */
typedef struct ll_rows {
    uint32_t tokens, outputs;
} ll_rows;

static inline uint32_t ll_rows_of(ll_rows rows, ll_extent extent)
{
    return extent == LL_PER_TOKEN ? rows.tokens : rows.outputs;
}

static inline ll_rows ll_step_rows(const ll_step *step)
{
    ll_rows rows = {0, 0};
    for (uint32_t i = 0; i < step->sequence_count; i++) {
        rows.tokens += step->sequences[i].new_tokens;
        rows.outputs += step->sequences[i].outputs;
    }
    return rows;
}

#endif
