/* Setting a cluster up, and adding up what it did. */
#include "sim/serving/cluster.h"

#include <math.h>

#include "base/array.h"
#include "base/size.h"

static ll_status open_registry(ll_registry *registry, const ll_replay_setup *setup, ll_outcome *outcomes,
                               ll_error *error)
{
    size_t count = setup->traffic->count;
    bool is_split = setup->prefill_fleet.replicas > 0;
    *registry = (ll_registry){.requests = setup->traffic->requests,
                              .outcomes = outcomes,
                              .tickets = ll_array(count, sizeof *registry->tickets),
                              .parcels = is_split ? ll_array(count, sizeof *registry->parcels) : NULL,
                              .speculation = setup->speculation,
                              .transfer_bytes_per_s = setup->transfer_bytes_per_s};
    return registry->tickets && (registry->parcels || !is_split) ? LL_OK : LL_NO_MEMORY(error);
}

/* Only the servers that prefill cache prefixes. */
static ll_status start_servers(ll_cluster *c, const ll_replay_setup *setup, ll_error *error)
{
    for (uint32_t i = 0; i < c->server_count; i++) {
        ll_server *server = &c->servers[i];
        bool only_prefills = i >= setup->fleet.replicas;
        *server = (ll_server){.shape = only_prefills ? &setup->prefill_fleet.shape : &setup->fleet.shape,
                              .registry = &c->registry,
                              .stepper = only_prefills ? setup->prefill_stepper : setup->stepper,
                              .only_prefills = only_prefills,
                              .timeline = c->timelines ? &c->timelines[i] : NULL};
        ll_copies *copies = c->front.tree && server >= c->front.servers ? &c->copies : NULL;
        LL_TRY(ll_server_init(server, setup->traffic->count, copies, i * server->shape->ranks, error));
    }
    return LL_OK;
}

ll_status ll_cluster_init(ll_cluster *cluster, const ll_replay_setup *setup, ll_outcome *outcomes,
                          ll_error *error)
{
    ll_cluster *c = cluster;
    const ll_fleet *first = setup->prefill_fleet.replicas ? &setup->prefill_fleet : &setup->fleet;
    uint32_t count = setup->fleet.replicas + setup->prefill_fleet.replicas;
    *c = (ll_cluster){.servers = ll_array(count, sizeof *c->servers),
                      .wake_ns = ll_array(count, sizeof *c->wake_ns),
                      .timelines = setup->keeps_timeline ? ll_array(count, sizeof *c->timelines) : NULL};
    if (!c->servers || !c->wake_ns || (setup->keeps_timeline && !c->timelines))
        return LL_NO_MEMORY(error);
    c->server_count = count;
    c->back = (ll_router){.routing = setup->routing, .servers = c->servers, .count = setup->fleet.replicas};
    c->front = (ll_router){
        .routing = setup->routing, .servers = c->servers + count - first->replicas, .count = first->replicas};
    if (first->shape.caches_prefixes) {
        LL_TRY(ll_prefix_tree_grow(setup->traffic, first->shape.pool.block_size, &c->tree, error));
        LL_TRY(ll_copies_init(&c->copies, &c->tree, (size_t)first->replicas * first->shape.ranks, error));
        c->front.tree = &c->tree;
    }
    LL_TRY(ll_router_init(&c->front, error));
    LL_TRY(open_registry(&c->registry, setup, outcomes, error));
    LL_TRY(start_servers(c, setup, error));
    return setup->binds_blocks ? ll_block_tables_create(c->servers->ranks, setup->traffic, &c->tables, error)
                               : LL_OK;
}

static void add_server(ll_replay *replay, ll_server *server, uint32_t server_count)
{
    const ll_server_totals *totals = &server->totals;
    replay->prefill_steps += totals->prefill_steps;
    replay->decode_steps += totals->decode_steps;
    replay->end_ns = ll_max(replay->end_ns, server->last_end_ns);
    replay->busy_ns += totals->busy_ns / server_count;
    replay->longest_prefill_ns = ll_max(replay->longest_prefill_ns, totals->longest_prefill_ns);
    ll_time_split_add(&replay->spent, &totals->spent, 1);
    if (server->only_prefills)
        ll_time_split_add(&replay->spent_apart, &totals->spent, 1);
    ll_tally_merge(&replay->tally, &totals->tally);
    for (uint32_t i = 0; !server->only_prefills && i < server->shape->ranks; i++)
        replay->peak_kv_tokens = ll_max(
            replay->peak_kv_tokens, ll_server_shape_tokens(server->shape, server->ranks[i].pool.peak_blocks));
    if (server->timeline)
        ll_timeline_add(&replay->timeline, server->timeline);
}

void ll_cluster_add_up(const ll_cluster *cluster, ll_replay *replay)
{
    const ll_registry *registry = &cluster->registry;
    for (uint32_t i = 0; i < cluster->server_count; i++)
        add_server(replay, &cluster->servers[i], cluster->server_count);
    replay->accepted_drafts =
        registry->verifications ? (double)registry->accepted_drafts / (double)registry->verifications : NAN;
    replay->preempted_ns = registry->preempted_ns;
    replay->transfer_ns = registry->transfer_ns;
    replay->handover_ns = registry->handovers ? registry->handover_ns / (double)registry->handovers : NAN;
}

void ll_cluster_free(ll_cluster *cluster)
{
    ll_block_tables_destroy(cluster->tables);
    for (uint32_t i = 0; i < cluster->server_count; i++)
        ll_server_free(&cluster->servers[i]);
    free(cluster->servers);
    free(cluster->wake_ns);
    free(cluster->timelines);
    free(cluster->front.homes);
    ll_copies_free(&cluster->copies);
    free(cluster->tree.segments);
    free(cluster->registry.tickets);
    free(cluster->registry.parcels);
}
