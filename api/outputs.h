/* Keeping a file that the user asks for from replacing one that the same command reads. */
#ifndef LL_API_OUTPUTS_H
#define LL_API_OUTPUTS_H

#include "api/options.h"

/* Refuses the option `flag` if it names the store, the device file, or a file of the workload.
 * The option need not be set, and `workload` may be NULL. */
ll_status ll_check_output(const ll_options *options, const char *flag, const ll_workload *workload,
                          ll_error *error);

#endif
