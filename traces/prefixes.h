/* Shared prefixes: how many leading blocks of each prompt an earlier prompt also starts with. */
#ifndef LL_TRACES_PREFIXES_H
#define LL_TRACES_PREFIXES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Starts zeroed. All prompts are added first, since a file's order need not be that of arrival. */
typedef struct ll_prefixes {
    uint64_t *keys; /* for each block of each prompt, a hash of the prompt up to and including it */
    size_t key_count, key_capacity;
    size_t *ends; /* for each prompt, where its keys end */
    size_t prompt_count, prompt_capacity;
    uint64_t *seen;   /* a hash set of keys, in which 0 is a free slot */
    uint32_t *firsts; /* for each of them, the visit that brought it */
    uint32_t visits;
    size_t slot_mask; /* the number of slots, a power of two, less 1 */
} ll_prefixes;

/* These two are false if there is no memory. Prompts are numbered from 0 as they are added. */
bool ll_prefixes_add(ll_prefixes *prefixes, const uint64_t *block_ids, size_t block_count);
/* Counts the leading blocks that the prompt shares with one visited before, and says how many visits ago the
 * first such one was, or 0. Visit each once at most. */
bool ll_prefixes_visit(ll_prefixes *prefixes, size_t prompt, size_t *shared_blocks, uint32_t *distance);

void ll_prefixes_free(ll_prefixes *prefixes);

#endif
