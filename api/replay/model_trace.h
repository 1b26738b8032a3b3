/* The hints of a model's steps, as a trace. */
#ifndef LL_API_REPLAY_MODEL_TRACE_H
#define LL_API_REPLAY_MODEL_TRACE_H

#include "api/options.h"

/* Simulates as `sim` would, stores nothing, and writes a record for each step to --out. Gives their number.
 */
ll_status ll_model_write_trace(const ll_options *options, uint64_t *count, ll_error *error);

#endif
