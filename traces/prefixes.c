/* Shared prefixes. A block's key depends on all the blocks before it, as its KV cache does, so the same
 * id after another beginning is not a match. */
#include "traces/prefixes.h"

#include "base/array.h"
#include "base/random.h"

/* Never 0. */
static uint64_t chain(uint64_t key, uint64_t block_id)
{
    uint64_t mixed_id = ll_random_next(&(ll_random){block_id});
    uint64_t next = ll_random_next(&(ll_random){key + mixed_id});
    return next ? next : 1;
}

bool ll_prefixes_add(ll_prefixes *prefixes, const uint64_t *block_ids, size_t block_count)
{
    if (!LL_RESERVE(prefixes->keys, prefixes->key_capacity, prefixes->key_count + block_count) ||
        !LL_RESERVE(prefixes->ends, prefixes->prompt_capacity, prefixes->prompt_count + 1))
        return false;
    uint64_t key = 0;
    for (size_t i = 0; i < block_count; i++) {
        key = chain(key, block_ids[i]);
        prefixes->keys[prefixes->key_count++] = key;
    }
    prefixes->ends[prefixes->prompt_count++] = prefixes->key_count;
    return true;
}

/* How many visits ago the key was first seen: 0 if it is new. */
static uint32_t remember(ll_prefixes *prefixes, uint64_t key)
{
    size_t slot = key & prefixes->slot_mask;
    while (prefixes->seen[slot] && prefixes->seen[slot] != key)
        slot = (slot + 1) & prefixes->slot_mask;
    if (!prefixes->seen[slot])
        prefixes->firsts[slot] = prefixes->visits;
    prefixes->seen[slot] = key;
    return prefixes->visits - prefixes->firsts[slot];
}

bool ll_prefixes_visit(ll_prefixes *prefixes, size_t prompt, size_t *shared_blocks, uint32_t *distance)
{
    if (!prefixes->seen) {
        while (prefixes->slot_mask < prefixes->key_count + prefixes->key_count / 2)
            prefixes->slot_mask = 2 * prefixes->slot_mask + 1;
        prefixes->seen = ll_array(prefixes->slot_mask + 1, sizeof *prefixes->seen);
        prefixes->firsts = ll_array(prefixes->slot_mask + 1, sizeof *prefixes->firsts);
    }
    if (!prefixes->seen || !prefixes->firsts)
        return false;
    *shared_blocks = *distance = 0;
    for (size_t i = prompt ? prefixes->ends[prompt - 1] : 0; i < prefixes->ends[prompt]; i++) {
        uint32_t age = remember(prefixes, prefixes->keys[i]);
        *shared_blocks += age > 0;
        *distance = age ? age : *distance;
    }
    prefixes->visits++;
    return true;
}

void ll_prefixes_free(ll_prefixes *prefixes)
{
    free(prefixes->keys);
    free(prefixes->ends);
    free(prefixes->seen);
    free(prefixes->firsts);
    *prefixes = (ll_prefixes){0};
}
