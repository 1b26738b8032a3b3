/* From the options to traffic. */
#ifndef LL_API_REPLAY_TRAFFIC_H
#define LL_API_REPLAY_TRAFFIC_H

#include "api/options.h"

/* Reads --trace, or `saved` in its place unless that is NULL. With neither, it draws the lengths.
 * The caller frees the traffic, after a failure too. */
ll_status ll_traffic_load(const ll_options *options, const void *saved, size_t saved_size,
                          ll_traffic *traffic, ll_error *error);

/* Applies --speedup, --rate or --concurrency. */
ll_status ll_traffic_pace(const ll_options *options, ll_traffic *traffic, ll_error *error);

/* The ids of --tokens, which the caller frees, after a failure too, and the one request that feeds them in.
 */
ll_status ll_traffic_from_tokens(const ll_options *options, uint32_t vocabulary, uint32_t **ids,
                                 uint32_t *count, ll_traffic *traffic, ll_error *error);

#endif
