/* The generator: the stepper that executes. It feeds each request its tokens, and appends the greedy ones. */
#ifndef LL_EXEC_GENERATOR_H
#define LL_EXEC_GENERATOR_H

#include <stdio.h>

#include "exec/executor.h"
#include "ops/stepper.h"

/* Every request's tokens, one request after the other: its input, and then room for its output. */
typedef struct ll_transcript {
    uint32_t *tokens;
    uint64_t *starts; /* for each request */
    uint32_t given;   /* this many leading tokens of a request stay as they are, whatever the model says */
} ll_transcript;

typedef struct ll_generator {
    ll_executor *executor;
    ll_transcript *transcript;
    FILE *logits_stream; /* with given tokens, takes a row of little-endian f32 for each output; or NULL */
    uint32_t *sampled;
    float *logits;
} ll_generator;

/* The executor need not be open yet. The caller frees the generator, after a failure too. */
ll_status ll_generator_init(ll_generator *generator, const ll_memory_plan *plan, ll_executor *executor,
                            ll_transcript *transcript, FILE *logits_stream, ll_error *error);
void ll_generator_free(ll_generator *generator);

ll_stepper ll_generator_stepper(ll_generator *generator);

#endif
