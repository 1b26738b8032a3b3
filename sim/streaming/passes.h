/* What a forward does to the caches of layers. It asks for the same layers in the same order every time, so
 * the counters follow from the plan by arithmetic: the executor's caches are not simulated. */
#ifndef LL_SIM_STREAMING_PASSES_H
#define LL_SIM_STREAMING_PASSES_H

#include <loadline/values.h>

#include "planner/memory/streaming.h"

/* The first forward is `cold`, and all later ones are alike. */
ll_dense_pass_report ll_predict_forward(const ll_streaming *streaming, bool cold);

static inline bool ll_comes_from_disk(const ll_streamed_layer *layer, bool cold)
{
    return ll_layer_moves(layer) && (cold || ll_layer_home(layer) == LL_HOME_DISK);
}

/* Of a layer that moves. */
static inline bool ll_comes_by_host(const ll_streaming *streaming, const ll_streamed_layer *layer)
{
    return ll_layer_home(layer) == LL_HOME_HOST || streaming->caches[LL_ON_HOST].slots > 0;
}

#endif
