/* The fitted values, as bench/fit_memory.c prints them. */
#include "planner/engines/constants.h"

const ll_memory_constants ll_fitted_memory = {
    .loading_mib = 16.99,
    .sorting_bytes_per_logit = 38.41,
    .triton_bytes_per_logit = 14.92,
    .lean_bytes_per_logit = 6.407,
    .forward_share = 1.322,
    .experts_share = 1.133,
    .early_bytes_per_thread = 489,
    .late_bytes_per_thread = 990.3,
    .retained_mib = 89.87,
    .pcie_mib = 11.36,
    .nvlink_mib = 477.4,
    .multicast_mib = 1914,
    .unified_mib = 1875,
    .graph_kib_per_layer = 248.3,
};

const ll_field ll_memory_constants_fields[] = {
    LL_FIELD(ll_memory_constants, loading_mib),
    LL_FIELD(ll_memory_constants, sorting_bytes_per_logit),
    LL_FIELD(ll_memory_constants, triton_bytes_per_logit),
    LL_FIELD(ll_memory_constants, lean_bytes_per_logit),
    LL_FIELD(ll_memory_constants, forward_share),
    LL_FIELD(ll_memory_constants, experts_share),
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
