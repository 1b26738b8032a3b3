/* Rotary positions, and the scalings that stretch them to longer contexts. */
#ifndef LL_PLANNER_MODELS_ROPE_H
#define LL_PLANNER_MODELS_ROPE_H

#include "base/json.h"

typedef enum ll_rope_scaling {
    LL_ROPE_DEFAULT,
    LL_ROPE_LINEAR,
    LL_ROPE_DYNAMIC, /* differs from the default only past the trained length, which no plan exceeds */
    LL_ROPE_LLAMA3,
    LL_ROPE_YARN
} ll_rope_scaling;

typedef struct ll_rope {
    ll_rope_scaling scaling;
    double theta, factor, original_length;
    double low_turns, high_turns; /* over the original length: fewer are slowed by `factor`, more are kept */
    double amplitude;             /* multiplies the cosines and sines */
    bool truncate;                /* YaRN rounds its ramp's ends to whole pairs */
} ll_rope;

/* From rope_parameters, or from the older rope_theta and rope_scaling. */
ll_rope ll_rope_read(ll_json_reader *config, uint32_t max_length);

/* The longest sequence of a model whose config says `max_length`. */
double ll_rope_reach(const ll_rope *rope, uint32_t max_length);

/* Writes the rows of LL_OP_ROTARY's table for `count` positions from `first` on. */
void ll_rope_table(const ll_rope *rope, uint32_t head_dim, uint32_t first, uint32_t count, float *rows);

#endif
