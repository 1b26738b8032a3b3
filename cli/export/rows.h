/* The rows of one of the store's views, as CSV or JSON. */
#ifndef LL_CLI_EXPORT_ROWS_H
#define LL_CLI_EXPORT_ROWS_H

#include "api/options.h"
#include "sim/store/query.h"

typedef ll_status query_fn(const ll_options *options, ll_query *query, ll_error *error);

/* Hands `use` the view's rows for the run that the options name, or for every run. */
ll_status with_query(const ll_options *options, size_t view, query_fn *use, ll_error *error);

typedef struct row_source {
    ll_query *query;
    const char *key; /* of the array in JSON */
    uint64_t written;
} row_source;

/* Each is an ll_write_fn for a row_source. */
ll_status write_csv_rows(void *source, FILE *stream, ll_error *error);
ll_status write_json_rows(void *source, FILE *stream, ll_error *error);

#endif
