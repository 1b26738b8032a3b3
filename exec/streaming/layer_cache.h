/* What a cache of layers holds. A layer that the plan pins has an entry of its own. The others share the
 * slots, where the one that was used longest ago gives way. */
#ifndef LL_EXEC_STREAMING_LAYER_CACHE_H
#define LL_EXEC_STREAMING_LAYER_CACHE_H

#include <loadline/values.h>

#include "planner/memory/streaming.h"

typedef struct ll_cache_entry {
    uint64_t offset;
    uint32_t owner; /* the layer that it is kept for, or LL_NONE for a slot */
    uint32_t layer; /* that it holds, or LL_NONE */
    uint64_t last_use;
} ll_cache_entry;

typedef struct ll_layer_cache {
    const ll_streaming *streaming;
    ll_tier tier;
    ll_cache_entry *entries;
    uint32_t count;
    uint64_t uses;
    uint64_t held_layers, held_bytes;
} ll_layer_cache;

/* The caller frees cache->entries. */
ll_status ll_layer_cache_init(ll_layer_cache *cache, const ll_streaming *streaming, ll_tier tier,
                              ll_error *error);
/* Empties it, but for the device's pinned layers, which are loaded with the other weights. */
void ll_layer_cache_reset(ll_layer_cache *cache);

/* Counts a request. After a miss, the entry is the layer's, and the caller fills it; or it is NULL, if the
 * cache has no room for this layer. */
const ll_cache_entry *ll_layer_cache_request(ll_layer_cache *cache, uint32_t layer, bool *hit,
                                             ll_cache_activity *activity);

#endif
