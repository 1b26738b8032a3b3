/* Launch policies. Without experts, sparse, dense and hybrid are the same launches at the same cost. */
#include "sim/policy.h"

#include "base/size.h"

enum {
    WHOLE_BPS = 10000
};

static const ll_policy policies[] = {
    {"best", "dense"},
    {"sparse", "sparse"},
    {"dense", "dense"},
    {"hybrid", "hybrid"},
};

ll_names ll_policy_names(void)
{
    return LL_NAMES(policies);
}

const ll_policy *ll_policy_at(size_t index)
{
    return &policies[index];
}

ll_workload_hints ll_step_hints(const ll_memory_plan *plan, uint32_t tokens, uint32_t kv_blocks)
{
    uint64_t resident_bytes = plan->totals.device - (plan->blocks - kv_blocks) * plan->block_bytes;
    uint32_t layers = plan->workload->model.layers;
    return (ll_workload_hints){
        .graph_node_count = layers,
        .graph_edge_count = (uint32_t)ll_min(ll_mul(layers, tokens), UINT32_MAX),
        .frontier_density_bps = WHOLE_BPS,
        .memory_pressure_bps =
            (uint16_t)ll_min(ll_mul(resident_bytes, WHOLE_BPS) / plan->budget_bytes, WHOLE_BPS),
        .resident_device_bytes = resident_bytes,
        .device_memory_budget_bytes = plan->budget_bytes,
    };
}
