/* The store's schema. Rows are only ever added. Tables may change by migration; views only gain columns. */
#include "sim/store/schema.h"

#include <stddef.h>

static const char run_table[] =
    "CREATE TABLE run (\n"
    "  run_id INTEGER PRIMARY KEY AUTOINCREMENT,\n"
    "  uid TEXT NOT NULL ON CONFLICT REPLACE UNIQUE DEFAULT ('run-' || lower(hex(randomblob(16)))),\n"
    "  created TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ', 'now')),\n"
    "  version TEXT NOT NULL, command TEXT NOT NULL, options TEXT NOT NULL,\n"
    "  arch TEXT NOT NULL, model TEXT NOT NULL, quant TEXT NOT NULL, checkpoint TEXT, stored_format TEXT,\n"
    "  device TEXT NOT NULL, engine TEXT NOT NULL, policy TEXT NOT NULL, calibrated INTEGER NOT NULL,\n"
    "  budget_bytes INTEGER NOT NULL, kv_pool_tokens INTEGER NOT NULL, device_bytes INTEGER NOT NULL,\n"
    "  switches INTEGER NOT NULL, refused INTEGER NOT NULL, correction TEXT,\n"
    "  memory_bytes INTEGER, stored_bytes INTEGER, derived_bytes INTEGER, activation_bytes INTEGER,\n"
    "  workspace_bytes INTEGER, state_bytes INTEGER, driver_bytes INTEGER, peak_run TEXT)";

static const char measurement_table[] =
    "CREATE TABLE measurement (\n"
    "  run_id INTEGER PRIMARY KEY REFERENCES run ON DELETE CASCADE,\n"
    "  backend TEXT NOT NULL, kernels TEXT NOT NULL, device_bytes INTEGER NOT NULL, repriced_ms REAL,\n"
    "  verdict TEXT NOT NULL, out_of_memory TEXT)";

static const char summary_table[] =
    "CREATE TABLE summary (\n"
    "  run_id INTEGER NOT NULL REFERENCES run ON DELETE CASCADE, side TEXT NOT NULL,\n"
    "  requests INTEGER, completed INTEGER, rejected INTEGER, rejected_too_long INTEGER,\n"
    "  rejected_empty INTEGER, input_tokens INTEGER, output_tokens INTEGER, dispatches INTEGER,\n"
    "  prefill_dispatches INTEGER, preemptions INTEGER, peak_kv_tokens INTEGER,\n"
    "  duration_ms REAL, busy_ms REAL, output_tokens_per_s REAL,\n"
    "  ttft_ms_mean REAL, ttft_ms_p50 REAL, ttft_ms_p90 REAL, ttft_ms_p99 REAL,\n"
    "  tpot_ms_mean REAL, tpot_ms_p50 REAL, tpot_ms_p90 REAL, tpot_ms_p99 REAL,\n"
    "  queue_ms_mean REAL, queue_ms_p50 REAL, queue_ms_p90 REAL, queue_ms_p99 REAL, overloaded INTEGER,\n"
    "  cached_tokens INTEGER, gpus INTEGER, handover_ms REAL, accepted_drafts REAL,\n"
    "  PRIMARY KEY (run_id, side)) WITHOUT ROWID";

static const char node_table[] =
    "CREATE TABLE node (\n"
    "  run_id INTEGER NOT NULL REFERENCES run ON DELETE CASCADE, node INTEGER NOT NULL,\n"
    "  name TEXT, family TEXT,\n"
    "  stored INTEGER, derived INTEGER, activations INTEGER, workspace INTEGER, state INTEGER,\n"
    "  arena_bytes INTEGER, arena_offset INTEGER, alive_from INTEGER, alive_until INTEGER,\n"
    "  PRIMARY KEY (run_id, node)) WITHOUT ROWID";

static const char request_table[] =
    "CREATE TABLE request (\n"
    "  run_id INTEGER NOT NULL REFERENCES run ON DELETE CASCADE, seq INTEGER NOT NULL,\n"
    "  status TEXT, arrival_ns INTEGER, input_tokens INTEGER, output_tokens INTEGER,\n"
    "  queue_ms REAL, ttft_ms REAL, tpot_ms REAL, preemptions INTEGER, cached_tokens INTEGER,\n"
    "  PRIMARY KEY (run_id, seq)) WITHOUT ROWID";

static const char dispatch_table[] =
    "CREATE TABLE dispatch (\n"
    "  run_id INTEGER NOT NULL REFERENCES run ON DELETE CASCADE, seq INTEGER NOT NULL, queue_len INTEGER,\n"
    "  hot_opcode_count INTEGER, hot_window_count INTEGER, graph_node_count INTEGER,\n"
    "  graph_edge_count INTEGER, frontier_density_bps INTEGER, memory_pressure_bps INTEGER,\n"
    "  resident_device_bytes INTEGER, device_memory_budget_bytes INTEGER,\n"
    "  topology TEXT, rule TEXT, predicted_ns INTEGER, measured_ns INTEGER, start_ns INTEGER,\n"
    "  sequences INTEGER, tokens INTEGER, outputs INTEGER, waiting INTEGER, kv_blocks INTEGER, replica INTEGER,\n"
    "  PRIMARY KEY (run_id, seq)) WITHOUT ROWID";

static const char interval_table[] =
    "CREATE TABLE interval (\n"
    "  run_id INTEGER NOT NULL REFERENCES run ON DELETE CASCADE, side TEXT NOT NULL,\n"
    "  start_ns INTEGER NOT NULL, waiting INTEGER, running INTEGER, kv_tokens INTEGER,\n"
    "  PRIMARY KEY (run_id, side, start_ns)) WITHOUT ROWID";

static const char dense_pass_table[] =
    "CREATE TABLE dense_pass (\n"
    "  run_id INTEGER NOT NULL REFERENCES run ON DELETE CASCADE, side TEXT NOT NULL, pass TEXT NOT NULL,\n"
    "  forwards INTEGER, host_cache_requests INTEGER, host_cache_hits INTEGER, host_cache_misses INTEGER,\n"
    "  host_cache_evictions INTEGER, host_cache_evicted_bytes INTEGER,\n"
    "  device_cache_requests INTEGER, device_cache_hits INTEGER, device_cache_misses INTEGER,\n"
    "  device_cache_evictions INTEGER, device_cache_evicted_bytes INTEGER,\n"
    "  peak_host_layers INTEGER, peak_host_bytes INTEGER, peak_device_layers INTEGER, peak_device_bytes INTEGER,\n"
    "  disk_to_host_bytes INTEGER, disk_to_device_bytes INTEGER, host_to_device_bytes INTEGER,\n"
    "  PRIMARY KEY (run_id, side, pass)) WITHOUT ROWID;\n"
    "CREATE VIEW dense_passes AS SELECT * FROM dense_pass";

static const char comparison_tables[] =
    "CREATE TABLE comparison (\n"
    "  comparison_id INTEGER PRIMARY KEY, run_id INTEGER REFERENCES run ON DELETE CASCADE,\n"
    "  created TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ', 'now')),\n"
    "  subject TEXT NOT NULL, source TEXT NOT NULL);\n"
    "CREATE TABLE compared (\n"
    "  comparison_id INTEGER NOT NULL REFERENCES comparison ON DELETE CASCADE, seq INTEGER NOT NULL,\n"
    "  figure TEXT, label TEXT, unit TEXT, predicted REAL, measured REAL, relative_error REAL, allowed REAL,\n"
    "  beyond INTEGER, cause TEXT, PRIMARY KEY (comparison_id, seq)) WITHOUT ROWID;\n"
    "CREATE VIEW comparisons AS SELECT * FROM comparison JOIN compared USING (comparison_id)";

/* Runs that read the same file share one copy of it. */
static const char input_tables[] =
    "CREATE TABLE content (content_id INTEGER PRIMARY KEY, hash INTEGER NOT NULL, bytes BLOB NOT NULL);\n"
    "CREATE INDEX content_by_hash ON content (hash);\n"
    "CREATE TABLE input (\n"
    "  run_id INTEGER NOT NULL REFERENCES run ON DELETE CASCADE, name TEXT NOT NULL,\n"
    "  content_id INTEGER NOT NULL REFERENCES content, PRIMARY KEY (run_id, name)) WITHOUT ROWID";

static const char runs_view[] =
    "CREATE VIEW runs AS SELECT\n"
    "  r.run_id, created, command,\n"
    "  coalesce(verdict, CASE WHEN command <> 'run' THEN 'simulated'\n"
    "    WHEN device GLOB 'cuda:* emulated' THEN 'emulated' ELSE 'unfinished' END) AS status,\n"
    "  arch, model, quant, device, engine, policy, calibrated, backend, kernels,\n"
    "  budget_bytes, kv_pool_tokens,\n"
    "  r.device_bytes AS predicted_device_bytes, m.device_bytes AS measured_device_bytes,\n"
    "  p.busy_ms AS predicted_busy_ms, CASE s.side WHEN 'measured' THEN s.busy_ms END AS measured_busy_ms,\n"
    "  repriced_ms, s.requests, s.completed, s.rejected, s.rejected_too_long, s.rejected_empty,\n"
    "  s.input_tokens, s.output_tokens, s.dispatches, s.preemptions, s.peak_kv_tokens, s.duration_ms,\n"
    "  s.output_tokens_per_s, s.ttft_ms_mean, s.ttft_ms_p50, s.ttft_ms_p90, s.ttft_ms_p99,\n"
    "  s.tpot_ms_mean, s.tpot_ms_p50, s.tpot_ms_p90, s.tpot_ms_p99,\n"
    "  s.queue_ms_mean, s.queue_ms_p50, s.queue_ms_p90, s.queue_ms_p99, s.overloaded,\n"
    "  version, checkpoint, stored_format, options, switches, refused,\n"
    "  s.cached_tokens, s.gpus, s.handover_ms, s.accepted_drafts, out_of_memory,\n"
    "  correction, memory_bytes, stored_bytes, derived_bytes, activation_bytes, workspace_bytes, state_bytes,\n"
    "  driver_bytes, peak_run\n"
    "FROM run r LEFT JOIN measurement m ON m.run_id = r.run_id\n"
    "  LEFT JOIN summary p ON p.run_id = r.run_id AND p.side = 'predicted'\n"
    "  LEFT JOIN summary s ON s.run_id = r.run_id\n"
    "    AND s.side = CASE command WHEN 'sim' THEN 'predicted' ELSE 'measured' END";

/* A sweep's point that was simulated is a run, with the point's key for its uid. */
static const char point_tables[] =
    "CREATE TABLE infeasible (uid TEXT PRIMARY KEY, options TEXT NOT NULL, reason TEXT NOT NULL) WITHOUT ROWID;\n"
    "CREATE VIEW points AS SELECT\n"
    "  uid AS point, run_id, status, NULL AS reason, runs.options, gpus, completed, rejected, duration_ms,\n"
    "  output_tokens_per_s, ttft_ms_p50, ttft_ms_p99, tpot_ms_p50, tpot_ms_p99, overloaded\n"
    "FROM run JOIN runs USING (run_id) WHERE uid LIKE 'point-%'\n"
    "UNION ALL SELECT uid, NULL, 'infeasible', reason, options, NULL, NULL, NULL, NULL,\n"
    "  NULL, NULL, NULL, NULL, NULL, NULL FROM infeasible";

static const char other_views[] =
    "CREATE VIEW summaries AS SELECT * FROM summary;\n"
    "CREATE VIEW node_memory AS SELECT * FROM node;\n"
    "CREATE VIEW requests AS SELECT * FROM request;\n"
    "CREATE VIEW timeline AS SELECT * FROM interval;\n"
    "CREATE VIEW dispatches AS SELECT\n"
    "  run_id, seq, queue_len, hot_opcode_count, hot_window_count, graph_node_count, graph_edge_count,\n"
    "  frontier_density_bps, memory_pressure_bps, resident_device_bytes, device_memory_budget_bytes,\n"
    "  topology, predicted_ns, nullif(measured_ns, 0) AS measured_ns,\n"
    "  start_ns, sequences, tokens, outputs, waiting, kv_blocks, rule, replica\n"
    "FROM dispatch";

static const char *const version_1[] = {
    run_table,      measurement_table, summary_table,    node_table,   request_table,
    dispatch_table, interval_table,    dense_pass_table, input_tables, runs_view,
    other_views,    comparison_tables, point_tables,     NULL,
};

const char *const *const ll_store_migrations[LL_STORE_VERSION] = {version_1};
