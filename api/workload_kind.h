/* The kinds of workload, and the one place that tells which the options name. */
#ifndef LL_API_WORKLOAD_KIND_H
#define LL_API_WORKLOAD_KIND_H

#include "api/options.h"

typedef enum ll_workload_kind {
    LL_WORKLOAD_MODEL, /* also whatever is nothing else: the model's reader says what is wrong with it */
    LL_WORKLOAD_GRAPH,
    LL_WORKLOAD_OPERATORS, /* which only `plan` takes */
    LL_WORKLOAD_HINTS      /* a trace without a workload */
} ll_workload_kind;

/* A file's kind is told from how it starts. */
ll_status ll_workload_detect(const char *workload, ll_workload_kind *kind, ll_error *error);
/* Also refuses a flag that could have no effect on that kind. */
ll_status ll_workload_kind_of(const ll_options *options, ll_workload_kind *kind, ll_error *error);

#endif
