/* Looking layers up, and evicting them. */
#include "exec/streaming/layer_cache.h"

#include "base/array.h"

ll_status ll_layer_cache_init(ll_layer_cache *cache, const ll_streaming *streaming, ll_tier tier,
                              ll_error *error)
{
    const ll_layer_cache_plan *plan = &streaming->caches[tier];
    *cache = (ll_layer_cache){streaming, tier,
                              .entries = ll_array(plan->slots + plan->pinned, sizeof *cache->entries)};
    if (!cache->entries)
        return LL_NO_MEMORY(error);
    for (uint32_t slot = 0; slot < plan->slots; slot++)
        cache->entries[cache->count++] =
            (ll_cache_entry){.offset = slot * streaming->slot_bytes, .owner = LL_NONE};
    for (uint32_t layer = 0; layer < streaming->layer_count; layer++)
        if (streaming->layers[layer].places[tier] != LL_NO_PLACE)
            cache->entries[cache->count++] =
                (ll_cache_entry){.offset = streaming->layers[layer].places[tier], .owner = layer};
    ll_layer_cache_reset(cache);
    return LL_OK;
}

static void admit(ll_layer_cache *cache, ll_cache_entry *entry, uint32_t layer)
{
    entry->layer = layer;
    cache->held_layers++;
    cache->held_bytes += cache->streaming->layers[layer].bytes;
}

static void evict(ll_layer_cache *cache, const ll_cache_entry *entry, ll_cache_activity *activity)
{
    uint64_t bytes = cache->streaming->layers[entry->layer].bytes;
    cache->held_layers--;
    cache->held_bytes -= bytes;
    activity->evictions++;
    activity->evicted_bytes += bytes;
}

void ll_layer_cache_reset(ll_layer_cache *cache)
{
    cache->held_layers = cache->held_bytes = 0;
    for (ll_cache_entry *entry = cache->entries; entry < cache->entries + cache->count; entry++) {
        entry->layer = LL_NONE;
        entry->last_use = 0;
        if (cache->tier == LL_ON_DEVICE && entry->owner != LL_NONE)
            admit(cache, entry, entry->owner);
    }
}

/* The entry that holds the layer or is kept for it, or else the slot that was used longest ago. */
static ll_cache_entry *entry_for(const ll_layer_cache *cache, uint32_t layer)
{
    ll_cache_entry *oldest = NULL;
    for (ll_cache_entry *entry = cache->entries; entry < cache->entries + cache->count; entry++) {
        if (entry->layer == layer || entry->owner == layer)
            return entry;
        if (entry->owner == LL_NONE && (!oldest || entry->last_use < oldest->last_use))
            oldest = entry;
    }
    return oldest;
}

const ll_cache_entry *ll_layer_cache_request(ll_layer_cache *cache, uint32_t layer, bool *hit,
                                             ll_cache_activity *activity)
{
    ll_cache_entry *entry = entry_for(cache, layer);
    *hit = entry && entry->layer == layer;
    activity->requests++;
    activity->hits += *hit;
    activity->misses += !*hit;
    if (!entry)
        return NULL;
    entry->last_use = ++cache->uses;
    if (!*hit && entry->layer != LL_NONE)
        evict(cache, entry, activity);
    if (!*hit)
        admit(cache, entry, layer);
    return entry;
}
