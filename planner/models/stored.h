/* Finding a model's modules among the tensors of its checkpoint. */
#ifndef LL_PLANNER_MODELS_STORED_H
#define LL_PLANNER_MODELS_STORED_H

#include "planner/graph/weight.h"
#include "planner/models/model.h"

typedef struct ll_module_name {
    char text[160];
} ll_module_name;

/* PREFIX LAYERS.N.WITHIN.EXPERT.MODULE, without what is NULL or LL_NONE. The head has no prefix. */
ll_module_name ll_module_name_of(const ll_model *model, const char *prefix, uint32_t layer,
                                 const char *within, uint32_t expert, const char *module);

/* A module's matrix, or its bias. */
typedef struct ll_stored_module {
    const ll_stored_tensor *elements; /* NULL if the checkpoint lacks it */
    uint64_t bytes;                   /* of those, and of their scales, zeros and indices */
    bool plain;                       /* floats, and nothing else */
} ll_stored_module;

/* Unless `used` is NULL, it has a flag for each tensor, and those of the module are set. */
ll_stored_module ll_stored_module_find(const ll_checkpoint *checkpoint, const char *name, bool bias,
                                       bool *used);

/* Whether the tensor has these three dimensions, or would with those of 1 left out or put in. */
bool ll_stored_shape_is(const ll_stored_tensor *tensor, uint64_t copies, uint64_t rows, uint64_t columns);
/* The refusal of one that does not. */
ll_status ll_stored_shape_refuse(const ll_stored_tensor *tensor, uint64_t copies, uint64_t rows,
                                 uint64_t columns, ll_error *error);

/* The checkpoint, not the config, says where the text model is, what its floats are, and whether the head is
 * its own. */
void ll_model_follow_checkpoint(ll_model *model, const ll_checkpoint *checkpoint);

#endif
