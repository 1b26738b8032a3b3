/* Block tables, for a stepper that executes. The pool only counts blocks; this gives them their numbers.
 *
 * A block is known by what it holds: a segment of the tree of prompts, a place in it, and a cache group. So
 * sequences with a common prefix get the same numbers. A number is used again once its block is neither seen
 * by an admitted sequence nor cached. It relies on nothing but those facts, and so it checks the counts. */
#ifndef LL_SIM_SERVING_BLOCK_TABLES_H
#define LL_SIM_SERVING_BLOCK_TABLES_H

#include "sim/serving/scheduler.h"

typedef struct ll_block_tables ll_block_tables;

/* For the traffic of one scheduler. The caller frees the tables, after a failure too. */
ll_status ll_block_tables_create(const ll_scheduler *scheduler, const ll_traffic *traffic,
                                 ll_block_tables **tables, ll_error *error);
void ll_block_tables_destroy(ll_block_tables *tables);

/* Sets the `blocks` of a step that the scheduler has just filled. They last until the next call. */
ll_status ll_block_tables_bind(ll_block_tables *tables, ll_sequence *sequences, uint32_t count,
                               ll_error *error);

#endif
