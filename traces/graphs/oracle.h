/* igraph's own breadth-first search, which every executed traversal is held against. */
#ifndef LL_TRACES_GRAPHS_ORACLE_H
#define LL_TRACES_GRAPHS_ORACLE_H

#include "ops/digraph.h"

/* Writes each node's depth, or LL_UNREACHED, and the time of igraph's fastest search. That does not count
 * building igraph's copy of the graph. */
ll_status ll_oracle_search(const ll_digraph *graph, uint32_t source, uint32_t *depths, uint64_t *search_ns,
                           ll_error *error);

#endif
