/* Tables of serving benchmarks. A row is a closed loop, and its columns are the flags that simulate it. */
#ifndef LL_API_CALIBRATION_SERVING_TABLE_H
#define LL_API_CALIBRATION_SERVING_TABLE_H

#include "api/options.h"
#include "base/csv.h"
#include "sim/cost/overhead_fit.h"

typedef struct ll_serving_row {
    ll_options *options;
    char model[96]; /* as the table names it */
    uint64_t line;
    ll_latencies measured; /* TTFT is NaN where the table has none */
} ll_serving_row;

typedef struct ll_serving_table {
    ll_serving_row *rows;
    size_t count, capacity;
} ll_serving_table;

bool ll_is_serving_table(ll_names header);

/* Reads the rows under such a header. `given` has the flags that a row does not set, and the folder of its
 * models. The caller frees the table, after a failure too. */
ll_status ll_serving_table_read(ll_csv *csv, const ll_options *given, ll_serving_table *table,
                                ll_error *error);
void ll_serving_table_free(ll_serving_table *table);

/* What a row is simulated under, besides its flags. */
typedef struct ll_row_constants {
    const ll_engine_overheads *overheads;
    bool unmeasured; /* see ll_scale_constants */
} ll_row_constants;

/* Also makes a digest, unless that is NULL. */
ll_status ll_serving_row_simulate(const ll_serving_row *row, ll_row_constants constants,
                                  ll_latencies *simulated, ll_digest *digest, ll_error *error);

#endif
