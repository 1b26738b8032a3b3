/* The files that a run started from, as a folder. */
#ifndef LL_CLI_EXPORT_INPUTS_H
#define LL_CLI_EXPORT_INPUTS_H

#include "sim/store/query.h"

/* `run` is on its row of the view `runs`. The folder must be new, and appears whole or not at all. */
ll_status write_inputs(const ll_query *run, const char *folder, uint64_t *files, ll_error *error);

#endif
