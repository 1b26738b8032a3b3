/* A run's timeline, for Perfetto. */
#ifndef LL_CLI_EXPORT_PERFETTO_H
#define LL_CLI_EXPORT_PERFETTO_H

#include <stdio.h>

#include "sim/store/query.h"

typedef struct perfetto_source {
    ll_store *store;
    uint64_t run_id;
    uint64_t events, dispatches; /* that were written */
} perfetto_source;

/* An ll_write_fn for a perfetto_source. */
ll_status write_perfetto(void *source, FILE *stream, ll_error *error);

#endif
