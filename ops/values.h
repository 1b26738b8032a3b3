/* The descriptions of the public value types. */
#ifndef LL_OPS_VALUES_H
#define LL_OPS_VALUES_H

#include <loadline/values.h>

#include "base/record.h"

extern const ll_field ll_node_memory_fields[];
extern const ll_field ll_workload_hints_fields[];
extern const ll_field ll_kernel_target_fields[];
extern const ll_field ll_materialization_fields[];
extern const ll_field ll_dense_pass_fields[];

#endif
