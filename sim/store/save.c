/* Saving runs. */
#include "sim/store/save.h"

#include "ops/values.h"
#include "sim/store/database.h"

/* One save in progress, with the row of each table that is being written. */
typedef struct saving {
    const ll_saved_replay *saved;
    const ll_prediction *prediction;
    const ll_measurement *measurement;

    uint64_t run_id, seq;
    const char *side;
    const char *name, *family;
    ll_node_memory node;
    ll_placement tensor;
    const char *status;
    ll_request request;
    ll_outcome outcome;
    double queue_ms, ttft_ms, tpot_ms;
    const char *topology;
    ll_dispatch_log dispatch;
    uint64_t start_ns;
    ll_server_load load;
    const char *pass;
    ll_dense_pass_report report;
} saving;

typedef struct run_row {
    const char *version, *checkpoint, *stored_format, *policy, *peak_run;
} run_row;

static const ll_field run_fields[] = {
    LL_FIELD(run_row, version), LL_FIELD(run_row, checkpoint), LL_FIELD(run_row, stored_format),
    LL_FIELD(run_row, policy),  LL_FIELD(run_row, peak_run),   LL_END_OF_FIELDS,
};

static const ll_field tally_fields[] = {
    LL_FIELD(ll_tally, switches),
    LL_FIELD_AS("refused", ll_tally, decisions[LL_TOPOLOGY_REFUSED]),
    LL_END_OF_FIELDS,
};

static const ll_field prediction_fields[] = {
    LL_FIELD(ll_prediction, command),
    LL_FIELD(ll_prediction, engine),
    LL_FIELD(ll_prediction, options),
    LL_FIELD(ll_prediction, uid),
    LL_END_OF_FIELDS,
};

static const ll_field plan_fields[] = {
    LL_FIELD_AS("device", ll_memory_plan, device.name),
    LL_FIELD_AS("calibrated", ll_memory_plan, device.calibrated),
    LL_FIELD_AS("device_bytes", ll_memory_plan, totals.device),
    LL_FIELD(ll_memory_plan, budget_bytes),
    LL_FIELD(ll_memory_plan, kv_pool_tokens),
    LL_FIELD(ll_memory_plan, correction),
    LL_FIELD_AS("memory_bytes", ll_memory_plan, device.memory_bytes),
    LL_FIELD_AS("stored_bytes", ll_memory_plan, totals.stored),
    LL_FIELD_AS("derived_bytes", ll_memory_plan, totals.derived),
    LL_FIELD_AS("activation_bytes", ll_memory_plan, totals.activations),
    LL_FIELD_AS("workspace_bytes", ll_memory_plan, totals.workspace),
    LL_FIELD_AS("state_bytes", ll_memory_plan, totals.state),
    LL_FIELD_AS("driver_bytes", ll_memory_plan, totals.driver),
    LL_END_OF_FIELDS,
};

static const ll_field measurement_fields[] = {
    LL_FIELD(ll_measurement, backend),
    LL_FIELD(ll_measurement, kernels),
    LL_FIELD(ll_measurement, device_bytes),
    LL_FIELD(ll_measurement, repriced_ms),
    LL_FIELD(ll_measurement, verdict),
    LL_FIELD(ll_measurement, out_of_memory),
    LL_END_OF_FIELDS,
};

static const ll_field id_fields[] = {LL_FIELD(saving, run_id), LL_END_OF_FIELDS};
static const ll_field side_fields[] = {LL_FIELD(saving, run_id), LL_FIELD(saving, side), LL_END_OF_FIELDS};
static const ll_field pass_fields[] = {LL_FIELD(saving, pass), LL_END_OF_FIELDS};
static const ll_field node_fields[] = {
    LL_FIELD(saving, run_id),
    LL_FIELD(saving, name),
    LL_FIELD(saving, family),
    LL_FIELD_AS("arena_bytes", saving, tensor.bytes),
    LL_FIELD_AS("arena_offset", saving, tensor.offset),
    LL_FIELD_AS("alive_from", saving, tensor.lower),
    LL_FIELD_AS("alive_until", saving, tensor.upper),
    LL_END_OF_FIELDS,
};

static const ll_field request_fields[] = {
    LL_FIELD(saving, run_id),
    LL_FIELD(saving, seq),
    LL_FIELD(saving, status),
    LL_FIELD_AS("arrival_ns", saving, outcome.arrival_ns),
    LL_FIELD_AS("input_tokens", saving, request.input_tokens),
    LL_FIELD_AS("output_tokens", saving, request.output_tokens),
    LL_FIELD(saving, queue_ms),
    LL_FIELD(saving, ttft_ms),
    LL_FIELD(saving, tpot_ms),
    LL_FIELD_AS("preemptions", saving, outcome.preemptions),
    LL_FIELD_AS("cached_tokens", saving, outcome.cached_tokens),
    LL_END_OF_FIELDS,
};

static const ll_field dispatch_fields[] = {
    LL_FIELD(saving, run_id),
    LL_FIELD(saving, seq),
    LL_FIELD_AS("queue_len", saving, dispatch.step.queue_len),
    LL_FIELD(saving, topology),
    LL_FIELD_AS("rule", saving, dispatch.rule),
    LL_END_OF_FIELDS,
};

static const ll_field log_fields[] = {
    LL_FIELD(ll_dispatch_log, start_ns),    LL_FIELD(ll_dispatch_log, predicted_ns),
    LL_FIELD(ll_dispatch_log, measured_ns), LL_FIELD(ll_dispatch_log, sequences),
    LL_FIELD(ll_dispatch_log, tokens),      LL_FIELD(ll_dispatch_log, outputs),
    LL_FIELD(ll_dispatch_log, waiting),     LL_FIELD(ll_dispatch_log, kv_blocks),
    LL_FIELD(ll_dispatch_log, replica),     LL_END_OF_FIELDS,
};

static const ll_field interval_fields[] = {
    LL_FIELD(saving, start_ns),
    LL_FIELD_AS("waiting", saving, load.waiting),
    LL_FIELD_AS("running", saving, load.running),
    LL_FIELD_AS("kv_tokens", saving, load.kv_tokens),
    LL_END_OF_FIELDS,
};

static void fill_node(void *argument, size_t index)
{
    saving *s = argument;
    const ll_memory_plan *plan = s->saved->plan;
    s->name = plan->graph.nodes[index].name;
    s->family = ll_family_name(plan->graph.nodes[index].op.family);
    s->node = plan->nodes[index];
    s->tensor = plan->peak_run->tensors[index];
}

static void fill_request(void *argument, size_t index)
{
    static const char *const fates[] = {
        [LL_SERVED] = "completed", [LL_TOO_LONG] = "too-long", [LL_EMPTY] = "empty"};
    saving *s = argument;
    s->seq = index;
    s->request = s->saved->traffic->requests[index];
    s->outcome = s->saved->replay->outcomes[index];
    s->status = fates[s->outcome.fate];
    s->queue_ms = ll_queue_ms(&s->request, &s->outcome);
    s->ttft_ms = ll_ttft_ms(&s->request, &s->outcome);
    s->tpot_ms = ll_tpot_ms(&s->request, &s->outcome);
}

static void fill_dispatch(void *argument, size_t index)
{
    saving *s = argument;
    s->seq = index;
    s->dispatch = s->saved->replay->dispatches[index];
    s->topology = ll_topology_name(s->dispatch.topology);
}

static void fill_interval(void *argument, size_t index)
{
    saving *s = argument;
    const ll_timeline *timeline = &s->saved->replay->timeline;
    s->start_ns = index * ll_timeline_width_ns(timeline);
    s->load = timeline->intervals[index];
}

static void fill_pass(void *argument, size_t index)
{
    saving *s = argument;
    s->pass = index ? "decode" : "prefill";
    s->report = index ? s->saved->passes->decode : s->saved->passes->prefill;
}

static ll_status save_replay(ll_store *store, saving *s, ll_error *error)
{
    const ll_saved_replay *saved = s->saved;
    const ll_columns summary[] = {{side_fields, s}, {ll_summary_fields, saved->summary}, {0}};
    const ll_columns interval[] = {{side_fields, s}, {interval_fields, s}, {0}};
    const ll_columns pass[] = {{side_fields, s}, {pass_fields, s}, {ll_dense_pass_fields, &s->report}, {0}};
    const ll_columns request[] = {{request_fields, s}, {0}};
    const ll_columns dispatch[] = {{dispatch_fields, s},
                                   {ll_workload_hints_fields, &s->dispatch.step.hints},
                                   {log_fields, &s->dispatch},
                                   {0}};
    LL_TRY(ll_db_insert(store, "summary", summary, 1, NULL, NULL, error));
    if (saved->dispatches)
        return ll_db_save_dispatches(store, s->run_id, saved->dispatches, error);
    LL_TRY(ll_db_insert(store, "interval", interval, saved->replay->timeline.count, fill_interval, s, error));
    LL_TRY(ll_db_insert(store, "dense_pass", pass, saved->passes ? 2 : 0, fill_pass, s, error));
    LL_TRY(ll_db_insert(store, "request", request, saved->keeps_requests ? saved->traffic->count : 0,
                        fill_request, s, error));
    return ll_db_insert(store, "dispatch", dispatch, saved->replay->dispatch_count, fill_dispatch, s, error);
}

static ll_status save_input(ll_store *store, uint64_t run_id, const ll_run_input *input, ll_error *error)
{
    static const char *const statements[] = {
        "INSERT INTO content (hash, bytes) SELECT ?1, ?2 WHERE NOT EXISTS (SELECT 1 FROM content WHERE hash = ?1 AND bytes = ?2)",
        "INSERT INTO input SELECT ?3, ?4, content_id FROM content WHERE hash = ?1 AND bytes = ?2",
    };
    ll_status status = LL_OK;
    for (size_t i = 0; status == LL_OK && i < 2; i++) {
        sqlite3_stmt *statement = NULL;
        LL_TRY(ll_db_prepare(store, statements[i], &statement, error));
        sqlite3_bind_int64(statement, 1,
                           (sqlite3_int64)(ll_hash(LL_HASH_SEED, input->bytes, input->size) >> 1));
        sqlite3_bind_int64(statement, 3, (sqlite3_int64)run_id);
        sqlite3_bind_text(statement, 4, input->name, -1, SQLITE_STATIC);
        int code = sqlite3_bind_blob64(statement, 2, input->bytes, input->size, SQLITE_STATIC);
        status = ll_db_check(store, code == SQLITE_OK ? sqlite3_step(statement) : code, error);
        sqlite3_finalize(statement);
    }
    return status;
}

static ll_status save_prediction(ll_store *store, void *argument, ll_error *error)
{
    saving *s = argument;
    const ll_memory_plan *plan = s->saved->plan;
    run_row row = {.version = LL_VERSION, .policy = ll_policy_name(s->saved->policy)};
    if (plan->workload) {
        row.checkpoint = plan->workload->folder.text[0] ? plan->workload->folder.text : NULL;
        row.peak_run = plan->peak_run->label;
        row.stored_format = ll_format_name(plan->workload->model.format);
    }
    const ll_columns run[] = {{run_fields, &row},
                              {prediction_fields, s->prediction},
                              {plan_fields, plan},
                              {tally_fields, s->saved->tally},
                              {ll_kernel_target_fields, &plan->target},
                              {0}};
    const ll_columns node[] = {{node_fields, s}, {ll_node_memory_fields, &s->node}, {0}};
    LL_TRY(ll_db_insert(store, "run", run, 1, NULL, NULL, error));
    s->run_id = (uint64_t)sqlite3_last_insert_rowid(store->db);
    for (size_t i = 0; i < s->prediction->input_count; i++)
        if (s->prediction->inputs[i].bytes)
            LL_TRY(save_input(store, s->run_id, &s->prediction->inputs[i], error));
    LL_TRY(ll_db_insert(store, "node", node, plan->graph.node_count, fill_node, s, error));
    return save_replay(store, s, error);
}

static ll_status save_measurement(ll_store *store, void *argument, ll_error *error)
{
    saving *s = argument;
    const ll_columns measurement[] = {{id_fields, s}, {measurement_fields, s->measurement}, {0}};
    LL_TRY(ll_db_insert(store, "measurement", measurement, 1, NULL, NULL, error));
    return s->measurement->out_of_memory ? LL_OK : save_replay(store, s, error);
}

ll_status ll_store_save_prediction(ll_store *store, const ll_prediction *prediction,
                                   const ll_saved_replay *replay, uint64_t *run_id, ll_error *error)
{
    saving s = {.saved = replay, .prediction = prediction, .side = "predicted"};
    LL_TRY(ll_db_transaction(store, save_prediction, &s, error));
    *run_id = s.run_id;
    return LL_OK;
}

ll_status ll_store_save_measurement(ll_store *store, uint64_t run_id, const ll_measurement *measurement,
                                    const ll_saved_replay *replay, ll_error *error)
{
    saving s = {.saved = replay, .measurement = measurement, .run_id = run_id, .side = "measured"};
    return ll_db_transaction(store, save_measurement, &s, error);
}
