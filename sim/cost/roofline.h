/* The time of one launch: its physics, slowed by the efficiency of its class. */
#ifndef LL_SIM_COST_ROOFLINE_H
#define LL_SIM_COST_ROOFLINE_H

#include "planner/device.h"

/* Assumed, from the usual latency of a message between two nodes over InfiniBand under NCCL. */
#define LL_NETWORK_HOP_NS 5000.0

/* An efficiency, applied to the peaks of one device. */
typedef struct ll_rates {
    double launch_ns, byte_ns, flop_ns, depth_ns, element_ns, exposed_share;
} ll_rates;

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

/* They hold for any work of the same class, arithmetic and ranks. */
static inline ll_rates ll_rates_for(const ll_device *device, const ll_efficiency *efficiency,
                                    const ll_work *work)
{
    double bytes_per_s = work->ranks ? ll_link_bytes_per_s(device, work->ranks) : device->memory_bytes_per_s;
    /* Nodes that are joined as fast as a node's own GPUs are one NVLink domain. */
    bool networked = work->ranks > device->gpus_per_node &&
                     device->inter_node_bytes_per_s < device->intra_node_bytes_per_s;
    return (ll_rates){
        .launch_ns = efficiency->launch_ns + (networked ? 2 * LL_NETWORK_HOP_NS : 0),
        .byte_ns = 1e9 / (bytes_per_s * efficiency->memory_share),
        .flop_ns = 1e9 / (ll_device_flops(device, work->arithmetic) * efficiency->compute_share),
        .depth_ns = efficiency->depth_ns,
        .element_ns = efficiency->element_ns,
        .exposed_share = efficiency->exposed_share,
    };
}

/* The units are busy for their flops or for the longest chain, and memory mostly works beside them. */
static inline ll_launch_time ll_roofline(const ll_rates *rates, const ll_work *work)
{
    double memory = work->bytes * rates->byte_ns;
    double compute = work->flops * rates->flop_ns;
    double chain = work->depth * rates->depth_ns;
    double busy = compute > chain ? compute : chain;
    if (memory > busy)
        busy *= rates->exposed_share;
    else
        memory *= rates->exposed_share;
    return (ll_launch_time){rates->launch_ns + (compute > chain ? 0 : busy),
                            memory + work->elements * rates->element_ns, compute > chain ? busy : 0};
}

static inline double ll_roofline_ns(const ll_device *device, const ll_efficiency *efficiency,
                                    const ll_work *work)
{
    ll_rates rates = ll_rates_for(device, efficiency, work);
    ll_launch_time time = ll_roofline(&rates, work);
    return ll_launch_ns(&time);
}

#endif
