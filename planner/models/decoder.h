/* The graph of a decoder-only transformer, from blocks that every family shares. */
#ifndef LL_PLANNER_MODELS_DECODER_H
#define LL_PLANNER_MODELS_DECODER_H

#include "planner/models/builder.h"

/* One rank's graph. Its last node is the argmax, whose input is the logits. The graph points into the
 * workload's checkpoint. The caller frees it, after a failure too. */
ll_status ll_decoder_graph(const ll_workload *workload, const ll_graph_settings *settings, ll_graph *graph,
                           ll_error *error);

#endif
