/* Setting a cluster up. */
#include "sim/serving/cluster.h"

#include "base/array.h"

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
                      .timelines = setup->keeps_timeline ? ll_array(count, sizeof *c->timelines) : NULL};
    if (!c->servers || (setup->keeps_timeline && !c->timelines))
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

void ll_cluster_free(ll_cluster *cluster)
{
    ll_block_tables_destroy(cluster->tables);
    for (uint32_t i = 0; i < cluster->server_count; i++)
        ll_server_free(&cluster->servers[i]);
    free(cluster->servers);
    free(cluster->timelines);
    free(cluster->front.homes);
    ll_copies_free(&cluster->copies);
    free(cluster->tree.segments);
    free(cluster->registry.tickets);
    free(cluster->registry.parcels);
}
