/* The physics of an operation: the bytes that it must move and the arithmetic that it must do. */
#ifndef LL_OPS_WORK_H
#define LL_OPS_WORK_H

#include "ops/step.h"

/* Kernels of one class reach about the same share of a device's peaks. */
typedef enum ll_work_class {
    LL_WORK_NARROW_MATMUL, /* of at most LL_NARROW_ROWS rows */
    LL_WORK_WIDE_MATMUL,
    LL_WORK_DECODE_ATTENTION,
    LL_WORK_PREFILL_ATTENTION,
    LL_WORK_CACHE_WRITE,
    LL_WORK_ACTIVATION,
    LL_WORK_ELEMENTWISE,
    LL_WORK_COLLECTIVE, /* its bytes cross a link, not the memory bus */
    LL_WORK_CLASS_COUNT
} ll_work_class;

enum {
    LL_NARROW_ROWS = 16
};

typedef struct ll_work {
    ll_work_class kind;
    double bytes, flops;
    ll_format arithmetic; /* whose peak rate bounds the flops */
    uint32_t ranks;       /* of a collective */
} ll_work;

/* One timed launch. */
typedef struct ll_work_sample {
    ll_work work;
    double ns;
} ll_work_sample;

/* What the attention of some sequences covers. */
typedef struct ll_attention_span {
    uint64_t rows;  /* queries */
    uint64_t keys;  /* cached tokens that some query sees */
    uint64_t pairs; /* of a query and a key that it sees */
} ll_attention_span;

void ll_attention_span_add(ll_attention_span *span, uint32_t context, uint32_t new_tokens, uint32_t window);

/* `kind` is one of the two of attention. */
ll_work ll_attention_work(const ll_op *op, ll_work_class kind, ll_attention_span span);
/* Of any other operation. */
ll_work ll_op_work(const ll_op *op, uint32_t rows);

#endif
