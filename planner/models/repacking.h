/* What our own executor keeps a quantized checkpoint's weights as. It has a few layouts, and a weight is one
 * matrix in one of them, so some need more room than they take in the checkpoint. */
#ifndef LL_PLANNER_MODELS_REPACKING_H
#define LL_PLANNER_MODELS_REPACKING_H

#include "planner/graph/weight.h"
#include "planner/models/schemes.h"

/* The narrowest format that holds a part without loss, or nearly so; LL_FORMAT_NONE if none does.
 * `elements` is NULL without a checkpoint. */
ll_format ll_repacked_format(const ll_scheme *scheme, uint64_t columns, const ll_checkpoint *checkpoint,
                             const ll_stored_tensor *elements);

/* Whether the rows that share a scale in the part's module do so in the weight too. */
bool ll_starts_on_blocks(const ll_weight *weight, const ll_weight_part *part);

/* Gives the weight the widest of its parts' formats, and the derived bytes that this takes. */
void ll_repack(ll_weight *weight);

#endif
