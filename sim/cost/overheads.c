/* An engine's overheads. docs/accuracy.md has the same formulas in words. */
#include "sim/cost/overheads.h"

ll_device_time ll_stretch(const ll_bill *bill, const ll_time_overheads *overheads)
{
    const ll_launch_time *small = &bill->parts[LL_PART_SMALL];
    const ll_launch_time *matmuls = &bill->parts[LL_PART_MATMULS];
    const ll_launch_time *experts = &bill->parts[LL_PART_EXPERTS];
    const ll_launch_time *history = &bill->parts[LL_PART_HISTORY];
    const ll_launch_time *links = &bill->parts[LL_PART_LINKS];
    return (ll_device_time){
        .compute_ns =
            overheads->compute_stretch * (matmuls->compute_ns + experts->compute_ns + history->compute_ns) +
            small->compute_ns,
        .memory_ns = overheads->memory_stretch * (matmuls->memory_ns + experts->memory_ns) +
                     overheads->attention_stretch * history->memory_ns + small->memory_ns,
        .launch_ns =
            overheads->launch_stretch * (matmuls->latency_ns + experts->latency_ns + history->latency_ns) +
            overheads->small_stretch * small->latency_ns,
        .communication_ns = overheads->link_stretch * ll_launch_ns(links),
        .launches = bill->launches,
    };
}

ll_time_split ll_with_host(const ll_device_time *device, double sequences, bool eager,
                           const ll_time_overheads *overheads)
{
    double device_ns = device->compute_ns + device->memory_ns + device->launch_ns + device->communication_ns;
    double beside_ns = overheads->hidden_step_ns + sequences * overheads->hidden_sequence_ns +
                       eager * device->launches * overheads->eager_launch_ns;
    double host_ns = overheads->step_ns + sequences * overheads->sequence_ns +
                     (beside_ns > device_ns ? beside_ns - device_ns : 0);
    return (ll_time_split){device->compute_ns, device->memory_ns, device->launch_ns, device->communication_ns,
                           host_ns};
}
