/* The rates' names in a device file. */
#include "planner/devices/frontier_rates.h"

/* clang-format off */
#define TERM(term, name) {name, LL_FIELD_REAL, (term) * sizeof(double), sizeof(double), NULL}

static const ll_field term_fields[] = {
    TERM(LL_TERM_DISPATCH, "dispatch_ns"),     TERM(LL_TERM_BARRIER, "barrier_ns"),
    TERM(LL_TERM_FORK, "fork_ns"),             TERM(LL_TERM_CLEAR, "clear_ns"),
    TERM(LL_TERM_WORD, "word_ns"),             TERM(LL_TERM_COUNT_WORD, "count_word_ns"),
    TERM(LL_TERM_BLOCK, "block_ns"),           TERM(LL_TERM_SKIP, "skip_ns"),
    TERM(LL_TERM_MARK, "mark_ns"),             TERM(LL_TERM_DRAIN, "drain_ns"),
    TERM(LL_TERM_PUSH_NODE, "push_node_ns"),   TERM(LL_TERM_PULL_NODE, "pull_node_ns"),
    TERM(LL_TERM_PUSH_EDGE, "push_edge_ns"),   TERM(LL_TERM_PULL_EDGE, "pull_edge_ns"),
    TERM(LL_TERM_PUSH_FOUND, "push_found_ns"), TERM(LL_TERM_PULL_FOUND, "pull_found_ns"),
    LL_END_OF_FIELDS,
};
/* clang-format on */

const ll_field ll_frontier_rates_fields[] = {
    LL_FIELD(ll_frontier_rates, push_share),
    LL_FIELD(ll_frontier_rates, pull_share),
    LL_NESTED_AS("small", ll_frontier_rates, ns[0], term_fields),
    LL_NESTED_AS("medium", ll_frontier_rates, ns[1], term_fields),
    LL_NESTED_AS("large", ll_frontier_rates, ns[2], term_fields),
    LL_END_OF_FIELDS,
};
