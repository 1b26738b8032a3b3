/* The time of one launch: its physics, slowed by the efficiency of its class. */
#ifndef LL_SIM_COST_ROOFLINE_H
#define LL_SIM_COST_ROOFLINE_H

#include "planner/devices/device.h"

/* Assumed, from the usual latency of a message between two nodes over InfiniBand under NCCL. */
#define LL_NETWORK_HOP_NS 5000.0

/* For a collective, `memory_ns` is the time on the link. */
typedef struct ll_launch_time {
    double latency_ns, memory_ns, compute_ns;
} ll_launch_time;

static inline double ll_launch_ns(const ll_launch_time *time)
{
    return time->latency_ns + time->memory_ns + time->compute_ns;
}

/* Between so many GPUs. Across nodes, the rings of a collective share all of a node's network cards. */
static inline double ll_link_bytes_per_s(const ll_device *device, uint32_t gpus)
{
    double network = device->inter_node_bytes_per_s * device->gpus_per_node;
    bool inside = gpus <= device->gpus_per_node ||
                  (device->gpus_per_node > 1 && device->intra_node_bytes_per_s < network);
    return inside ? device->intra_node_bytes_per_s : network;
}

/* Nodes that are joined as fast as a node's own GPUs are one NVLink domain, and no network. */
static inline double ll_network_ns(const ll_device *device, uint32_t gpus)
{
    bool crosses =
        gpus > device->gpus_per_node &&
        (device->gpus_per_node == 1 || device->inter_node_bytes_per_s < device->intra_node_bytes_per_s);
    return crosses ? 2 * LL_NETWORK_HOP_NS : 0;
}

/* The units are busy for their flops or for the longest chain, and memory mostly works beside them. */
static inline ll_launch_time ll_roofline(const ll_device *device, const ll_efficiency *efficiency,
                                         const ll_work *work)
{
    double bytes_per_s = work->ranks ? ll_link_bytes_per_s(device, work->ranks) : device->memory_bytes_per_s;
    double memory = 1e9 * work->bytes / (bytes_per_s * efficiency->memory_share);
    double compute =
        1e9 * work->flops / (ll_device_flops(device, work->arithmetic) * efficiency->compute_share);
    double chain = work->depth * efficiency->depth_ns;
    double busy = compute > chain ? compute : chain;
    if (memory > busy)
        busy *= efficiency->exposed_share;
    else
        memory *= efficiency->exposed_share;
    return (ll_launch_time){
        .latency_ns =
            efficiency->launch_ns + ll_network_ns(device, work->ranks) + (compute > chain ? 0 : busy),
        .memory_ns = memory + work->elements * efficiency->element_ns,
        .compute_ns = compute > chain ? busy : 0,
    };
}

static inline double ll_roofline_ns(const ll_device *device, const ll_efficiency *efficiency,
                                    const ll_work *work)
{
    ll_launch_time time = ll_roofline(device, efficiency, work);
    return ll_launch_ns(&time);
}

#endif
