/* Matching a part of a weight with the checkpoint's tensors, or without those with the config's rules. */
#ifndef LL_PLANNER_MODELS_MATCHING_H
#define LL_PLANNER_MODELS_MATCHING_H

#include "planner/models/builder.h"

/* A part in the making. */
typedef struct ll_part_source {
    const ll_model_matrix *matrix;
    const ll_slice *slice;
    ll_weight_part *part;
    bool bias;
    ll_scheme scheme;                 /* as the checkpoint has it */
    ll_format floats;                 /* of its elements, if it is not quantized */
    uint64_t bytes;                   /* this rank's share of what the headers give */
    const ll_stored_tensor *elements; /* or NULL */
} ll_part_source;

/* What the config's rules say of the part's module. */
ll_scheme ll_configured_scheme(const ll_builder *builder, const ll_part_source *s);

/* Finds the part's tensor for each expert, checks it against the config, and notes what it holds. A failure
 * goes to the builder. */
void ll_match_checkpoint(ll_builder *builder, ll_part_source *s);

#endif
