/* The results of a simulation or a run. */
#ifndef LL_API_RESULTS_H
#define LL_API_RESULTS_H

#include "api/scenario.h"
#include "exec/machine.h"
#include "sim/policy.h"
#include "sim/summary.h"

/* What a run predicts, or what it measures. */
typedef struct ll_side {
    uint64_t device_bytes;
    ll_summary summary;
    struct ll_passes {
        ll_dense_pass_report prefill, decode;
    } dense_pass;
} ll_side;

/* (predicted - measured) / measured. */
typedef struct ll_relative_error {
    double device_bytes, duration_ms;
} ll_relative_error;

struct ll_results {
    ll_scenario scenario;
    ll_memory_plan plan;
    const ll_policy *policy;
    uint64_t longest_tokens; /* of a request that is served */
    uint64_t run_id;
    ll_side predicted;
    const char *verdict;

    bool executed; /* whether the rest is set */
    const char *backend;
    ll_backend_info machine;
    ll_side measured;
    ll_relative_error relative_error;
    double repriced_ms;
    uint32_t *generated; /* the greedy tokens that followed --tokens */
    uint32_t generated_count;
};

/* An ll_write_fn for an ll_results. */
ll_status ll_results_write_json(void *results, FILE *stream, ll_error *error);

#endif
