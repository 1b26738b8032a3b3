/* Noticing that an edge list's first column labels its rows, as pandas and R write it by default. It would
 * pass for the nodes that the edges leave, and give another graph without a word. */
#ifndef LL_TRACES_GRAPHS_EDGE_INDEX_H
#define LL_TRACES_GRAPHS_EDGE_INDEX_H

#include <stdbool.h>
#include <stdint.h>

#include "base/names.h"

/* Starts as zeros. */
typedef struct ll_edge_index {
    bool is_headed;    /* the last row above the edges heads its first column as an index */
    bool is_ruled_out; /* by the edges, so that no more need be noted */
    uint64_t rows, last_label;
    uint64_t links; /* rows from n to n + 1, as in a chain with weights */
} ll_edge_index;

/* A row above the edges that names no ends. */
void ll_edge_index_note_title(ll_edge_index *index, ll_names cells);
/* A row of numbers. `names_all` is whether a header has named each of its cells. */
void ll_edge_index_note_edge(ll_edge_index *index, ll_names cells, bool names_all);
bool ll_edge_index_is_likely(const ll_edge_index *index);

#endif
