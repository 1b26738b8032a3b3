/* What a user may choose about a plan, and what those choices come to for one model on one device. */
#ifndef LL_PLANNER_SETTINGS_H
#define LL_PLANNER_SETTINGS_H

#include "planner/device.h"
#include "planner/models/builder.h"

/* Zero means the default. */
typedef struct ll_plan_settings {
    ll_format weights, kv_cache_dtype;
    uint32_t tp;
    uint32_t max_model_len, max_num_seqs, max_num_batched_tokens, block_size;
    double gpu_memory_utilization;
    uint64_t budget_bytes;

    /* For a plan that will serve known traffic and nothing else: its longest request, and the most blocks
     * that it can hold at once. */
    uint32_t traffic_length;
    uint64_t traffic_blocks;
} ll_plan_settings;

ll_status ll_settings_limits(const ll_plan_settings *settings, const ll_workload *workload, ll_limits *limits,
                             ll_error *error);
ll_status ll_settings_for_graph(const ll_plan_settings *settings, const ll_workload *workload,
                                const ll_device *device, const ll_limits *limits, ll_graph_settings *graph,
                                ll_error *error);
uint64_t ll_settings_budget_bytes(const ll_plan_settings *settings, const ll_device *device);

#endif
