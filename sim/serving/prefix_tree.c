/* Growing the tree of prompts. */
#include "sim/serving/prefix_tree.h"

#include "base/array.h"
#include "base/size.h"

/* The segment of a leaf's path that ends at `block`, after splitting the one that runs past it. */
static uint32_t branch_at(ll_prefix_tree *tree, uint32_t leaf, uint32_t block)
{
    ll_segment *below = &tree->segments[leaf];
    while (below->first_block > block)
        below = &tree->segments[below->parent];
    if (below->first_block < block) {
        tree->segments[tree->count] = *below;
        *below = (ll_segment){tree->count++, block};
    }
    return below->parent;
}

ll_status ll_prefix_tree_grow(const ll_traffic *traffic, uint32_t block_size, ll_prefix_tree *tree,
                              ll_error *error)
{
    uint32_t leaves = (uint32_t)traffic->count;
    *tree = (ll_prefix_tree){ll_array(2 * traffic->count, sizeof *tree->segments), leaves, leaves};
    if (!tree->segments)
        return LL_NO_MEMORY(error);
    for (uint32_t i = 0; i < leaves; i++) {
        const ll_request *request = &traffic->requests[i];
        /* A prompt's last token is always computed, for its logits. */
        uint64_t tokens = ll_min(ll_request_shared_tokens(request), ll_surplus(request->input_tokens, 1));
        uint32_t blocks = (uint32_t)(tokens / block_size);
        uint32_t parent = blocks ? branch_at(tree, i - request->prefix_distance, blocks) : LL_END;
        tree->segments[i] = (ll_segment){parent, blocks};
    }
    return LL_OK;
}
