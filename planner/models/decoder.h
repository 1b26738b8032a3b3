/* The graph of a decoder-only model, from blocks that every family shares. */
#ifndef LL_PLANNER_MODELS_DECODER_H
#define LL_PLANNER_MODELS_DECODER_H

#include "planner/models/builder.h"

/* The graph of the first rank of one pipeline stage. The last stage ends in the argmax, whose input is the
 * logits. A split that does not divide the model is refused. The graph points into the workload. The caller
 * frees it, after a failure too. */
ll_status ll_decoder_graph(const ll_workload *workload, const ll_graph_settings *settings, ll_graph *graph,
                           ll_error *error);

/* Where a stage starts, which is where the one before it ends. Layers that do not divide evenly go to the
 * stages before the last, which has the head, and from there backwards. */
uint32_t ll_stage_first_layer(uint32_t layers, uint32_t stages, uint32_t stage);

#endif
