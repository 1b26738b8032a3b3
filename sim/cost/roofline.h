/* The time of one launch: its physics, slowed by the efficiency of its class. */
#ifndef LL_SIM_COST_ROOFLINE_H
#define LL_SIM_COST_ROOFLINE_H

#include "planner/device.h"

static inline double ll_roofline_ns(const ll_device *device, const ll_efficiency *efficiency,
                                    const ll_work *work)
{
    double bytes_per_s = device->memory_bytes_per_s;
    if (work->kind == LL_WORK_COLLECTIVE)
        bytes_per_s = work->ranks > device->gpus_per_node ? device->inter_node_bytes_per_s
                                                          : device->intra_node_bytes_per_s;
    double memory_s = work->bytes / (bytes_per_s * efficiency->memory_share);
    double compute_s = work->flops / (ll_device_flops(device, work->arithmetic) * efficiency->compute_share);
    double longer_s = memory_s > compute_s ? memory_s : compute_s;
    double shorter_s = memory_s > compute_s ? compute_s : memory_s;
    return efficiency->launch_ns + 1e9 * (longer_s + efficiency->exposed_share * shorter_s);
}

#endif
