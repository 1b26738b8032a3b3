/* The fitted values, as bench/fit_memory.c prints them. */
#include "planner/engines/constants.h"

const ll_memory_constants ll_fitted_memory = {
    .loading_mib = 20,
    .sorting_bytes_per_logit = 38.4,
    .triton_bytes_per_logit = 15,
    .lean_bytes_per_logit = 4.5,
    .forward_share = 1,
    .experts_share = 1,
    .first_start_share = 0.5,
    .early_bytes_per_thread = 500,
    .late_bytes_per_thread = 1000,
    .retained_mib = 100,
    .pcie_mib = 100,
    .nvlink_mib = 500,
    .multicast_mib = 1900,
    .unified_mib = 1700,
    .graph_kib_per_layer = 230,
};

const ll_field ll_memory_constants_fields[] = {
    LL_FIELD(ll_memory_constants, loading_mib),
    LL_FIELD(ll_memory_constants, sorting_bytes_per_logit),
    LL_FIELD(ll_memory_constants, triton_bytes_per_logit),
    LL_FIELD(ll_memory_constants, lean_bytes_per_logit),
    LL_FIELD(ll_memory_constants, forward_share),
    LL_FIELD(ll_memory_constants, experts_share),
    LL_FIELD(ll_memory_constants, first_start_share),
    LL_FIELD(ll_memory_constants, early_bytes_per_thread),
    LL_FIELD(ll_memory_constants, late_bytes_per_thread),
    LL_FIELD(ll_memory_constants, retained_mib),
    LL_FIELD(ll_memory_constants, pcie_mib),
    LL_FIELD(ll_memory_constants, nvlink_mib),
    LL_FIELD(ll_memory_constants, multicast_mib),
    LL_FIELD(ll_memory_constants, unified_mib),
    LL_FIELD(ll_memory_constants, graph_kib_per_layer),
    LL_END_OF_FIELDS,
};
