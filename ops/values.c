/* The descriptions of the public value types. */
#include "ops/values.h"

const ll_field ll_node_memory_fields[] = {
    LL_FIELD(ll_node_memory, node),
    LL_FIELD(ll_node_memory, stored),
    LL_FIELD(ll_node_memory, derived),
    LL_FIELD(ll_node_memory, activations),
    LL_FIELD(ll_node_memory, workspace),
    LL_FIELD(ll_node_memory, state),
    LL_END_OF_FIELDS,
};

const ll_field ll_workload_hints_fields[] = {
    LL_FIELD(ll_workload_hints, hot_opcode_count),
    LL_FIELD(ll_workload_hints, hot_window_count),
    LL_FIELD(ll_workload_hints, graph_node_count),
    LL_FIELD(ll_workload_hints, graph_edge_count),
    LL_FIELD(ll_workload_hints, frontier_density_bps),
    LL_FIELD(ll_workload_hints, memory_pressure_bps),
    LL_FIELD(ll_workload_hints, resident_device_bytes),
    LL_FIELD(ll_workload_hints, device_memory_budget_bytes),
    LL_END_OF_FIELDS,
};

const ll_field ll_kernel_target_fields[] = {
    LL_FIELD(ll_kernel_target, arch),
    LL_FIELD(ll_kernel_target, model),
    LL_FIELD(ll_kernel_target, quant),
    LL_END_OF_FIELDS,
};

const ll_field ll_materialization_fields[] = {
    LL_FIELD(ll_materialization_report, admitted_working_set_bytes),
    LL_FIELD(ll_materialization_report, transformed_weights),
    LL_FIELD(ll_materialization_report, source_tiles),
    LL_FIELD(ll_materialization_report, peak_in_flight_tiles),
    LL_FIELD(ll_materialization_report, source_bytes_read),
    LL_FIELD(ll_materialization_report, output_bytes),
    LL_FIELD(ll_materialization_report, peak_planned_working_set_bytes),
    LL_FIELD(ll_materialization_report, largest_source_tile_bytes),
    LL_FIELD(ll_materialization_report, largest_output_tile_bytes),
    LL_END_OF_FIELDS,
};

static const ll_field cache_fields[] = {
    LL_FIELD(ll_cache_activity, requests),      LL_FIELD(ll_cache_activity, hits),
    LL_FIELD(ll_cache_activity, misses),        LL_FIELD(ll_cache_activity, evictions),
    LL_FIELD(ll_cache_activity, evicted_bytes), LL_END_OF_FIELDS,
};

const ll_field ll_dense_pass_fields[] = {
    LL_FIELD(ll_dense_pass_report, forwards),
    LL_NESTED(ll_dense_pass_report, host_cache, cache_fields),
    LL_NESTED(ll_dense_pass_report, device_cache, cache_fields),
    LL_FIELD(ll_dense_pass_report, peak_host_layers),
    LL_FIELD(ll_dense_pass_report, peak_host_bytes),
    LL_FIELD(ll_dense_pass_report, peak_device_layers),
    LL_FIELD(ll_dense_pass_report, peak_device_bytes),
    LL_FIELD(ll_dense_pass_report, disk_to_host_bytes),
    LL_FIELD(ll_dense_pass_report, disk_to_device_bytes),
    LL_FIELD(ll_dense_pass_report, host_to_device_bytes),
    LL_END_OF_FIELDS,
};
