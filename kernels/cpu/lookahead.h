/* Fetching the next block's memory a few lines at a time, while this block is being multiplied.
 * Asked for all at once, the lines would fill the core's miss queue and stall the arithmetic. */
#ifndef LL_KERNELS_CPU_LOOKAHEAD_H
#define LL_KERNELS_CPU_LOOKAHEAD_H

#include <stddef.h>

#include "base/size.h"

enum {
    LL_LINE_BYTES = 64,
    LL_MOST_SPANS = 64,
    LL_FLOPS_PER_ADVANCE = 6144 /* about 100 cycles */
};

/* Spans of equal size. With a `span_count` of 0 it fetches nothing. */
typedef struct ll_lookahead {
    const char *spans[LL_MOST_SPANS];
    size_t span_count, span_bytes;
    size_t span, offset; /* of the next line */
    size_t lines_per_advance;
} ll_lookahead;

/* Starts from the first span, at a pace that reaches the end within `flops` of work. */
static inline void ll_lookahead_start(ll_lookahead *lookahead, size_t flops)
{
    size_t lines = lookahead->span_count * ll_ceil_div(lookahead->span_bytes, LL_LINE_BYTES);
    lookahead->span = 0;
    lookahead->offset = 0;
    lookahead->lines_per_advance = ll_ceil_div(lines, ll_max(flops / LL_FLOPS_PER_ADVANCE, 1));
}

/* Into the second-level cache, so as not to displace what is in use. */
static inline void ll_prefetch(const void *address)
{
    __builtin_prefetch(address, 0, 2);
}

static inline void ll_lookahead_advance(ll_lookahead *lookahead)
{
    if (lookahead->span >= lookahead->span_count)
        return;
    const char *span = lookahead->spans[lookahead->span];
    size_t offset = lookahead->offset;
    size_t end = ll_min(offset + lookahead->lines_per_advance * LL_LINE_BYTES, lookahead->span_bytes);
    for (; offset < end; offset += LL_LINE_BYTES)
        ll_prefetch(span + offset);
    bool finished = end == lookahead->span_bytes;
    lookahead->span += finished;
    lookahead->offset = finished ? 0 : offset;
}

#endif
