/* The file of an operator graph, in JSON or GraphML. */
#ifndef LL_PLANNER_OPERATORS_FILE_H
#define LL_PLANNER_OPERATORS_FILE_H

#include "planner/operators/graph.h"

/* Told from how the file starts. A pipe can be read only once, so it is not looked into. Only the machine
 * makes this fail: what is wrong with a file is for its reader to say. */
ll_status ll_detect_operator_file(const char *path, bool *is_one, ll_error *error);

/* The caller frees the graph, after a failure too. */
ll_status ll_operators_read(const char *path, ll_operator_graph *graph, ll_error *error);

#endif
