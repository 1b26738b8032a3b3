-- A store as version 1 of the schema wrote it. This file never changes.
--
-- Its runs, of a tiny Llama and of small grids:
--    1  sim of a trace, with rejected requests      8  run of given tokens
--    2  sim of streamed layers                      9  run of a graph
--    3  sim of a graph                             10  run that was killed
--  4,5  sim of a graph, refused and not            11  run on the emulated GPU
--    6  sim of hints                               12  run that ran out of a GPU's memory
--    7  run of requests                            13  point of a sweep, whose other point is infeasible
--                                                  14  prediction of a comparison; a second is of a log alone
-- Runs 10 to 12 were made on the CPU and then edited, and so was the correction of 14.
PRAGMA application_id = 1280067918;
PRAGMA user_version = 1;
PRAGMA journal_mode = WAL;
BEGIN;

CREATE TABLE run (
  run_id INTEGER PRIMARY KEY AUTOINCREMENT,
  uid TEXT NOT NULL ON CONFLICT REPLACE UNIQUE DEFAULT ('run-' || lower(hex(randomblob(16)))),
  created TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ', 'now')),
  version TEXT NOT NULL, command TEXT NOT NULL, status TEXT NOT NULL, options TEXT NOT NULL,
  arch TEXT NOT NULL, model TEXT NOT NULL, quant TEXT NOT NULL, checkpoint TEXT, stored_format TEXT,
  device TEXT NOT NULL, engine TEXT NOT NULL, policy TEXT NOT NULL, calibrated INTEGER NOT NULL,
  correction TEXT, memory_bytes INTEGER NOT NULL, budget_bytes INTEGER NOT NULL,
  stored_bytes INTEGER NOT NULL, derived_bytes INTEGER NOT NULL, activations_bytes INTEGER NOT NULL,
  workspace_bytes INTEGER NOT NULL, state_bytes INTEGER NOT NULL, driver_bytes INTEGER NOT NULL,
  device_bytes INTEGER NOT NULL, kv_pool_tokens INTEGER NOT NULL, peak_run TEXT);
CREATE TABLE measurement (
  run_id INTEGER PRIMARY KEY REFERENCES run ON DELETE CASCADE,
  backend TEXT NOT NULL, kernels TEXT NOT NULL, device_bytes INTEGER NOT NULL, repriced_ms REAL,
  verdict TEXT NOT NULL, out_of_memory TEXT);
CREATE TABLE summary (
  run_id INTEGER NOT NULL REFERENCES run ON DELETE CASCADE,
  side TEXT NOT NULL,
  gpus INTEGER, requests INTEGER, completed INTEGER, rejected INTEGER, rejected_too_long INTEGER,
  rejected_empty INTEGER, input_tokens INTEGER, output_tokens INTEGER, cached_tokens INTEGER,
  dispatches INTEGER, prefill_dispatches INTEGER, switches INTEGER, refused INTEGER,
  preemptions INTEGER, peak_kv_tokens INTEGER, duration_ms REAL, busy_ms REAL, output_tokens_per_s REAL,
  ttft_ms_mean REAL, ttft_ms_p50 REAL, ttft_ms_p90 REAL, ttft_ms_p99 REAL,
  tpot_ms_mean REAL, tpot_ms_p50 REAL, tpot_ms_p90 REAL, tpot_ms_p99 REAL,
  queue_ms_mean REAL, queue_ms_p50 REAL, queue_ms_p90 REAL, queue_ms_p99 REAL,
  handover_ms REAL, accepted_drafts REAL, overloaded INTEGER,
  PRIMARY KEY (run_id, side)) WITHOUT ROWID;
CREATE TABLE topology (
  run_id INTEGER NOT NULL REFERENCES run ON DELETE CASCADE,
  side TEXT NOT NULL,
  topology TEXT NOT NULL, dispatches INTEGER,
  PRIMARY KEY (run_id, side, topology)) WITHOUT ROWID;
CREATE TABLE traversal (
  run_id INTEGER NOT NULL REFERENCES run ON DELETE CASCADE,
  side TEXT NOT NULL,
  source TEXT, nodes INTEGER, edges INTEGER, reached INTEGER, levels INTEGER, largest_frontier INTEGER,
  edges_examined INTEGER,
  PRIMARY KEY (run_id, side)) WITHOUT ROWID;
CREATE TABLE node (
  run_id INTEGER NOT NULL REFERENCES run ON DELETE CASCADE,
  node INTEGER NOT NULL, name TEXT, family TEXT,
  stored INTEGER, derived INTEGER, activations INTEGER, workspace INTEGER, state INTEGER,
  arena_bytes INTEGER, arena_offset INTEGER, alive_from INTEGER, alive_until INTEGER,
  PRIMARY KEY (run_id, node)) WITHOUT ROWID;
CREATE TABLE request (
  run_id INTEGER NOT NULL REFERENCES run ON DELETE CASCADE,
  seq INTEGER NOT NULL, status TEXT, arrival_ns INTEGER, input_tokens INTEGER, output_tokens INTEGER,
  queue_ms REAL, ttft_ms REAL, tpot_ms REAL, preemptions INTEGER, cached_tokens INTEGER,
  PRIMARY KEY (run_id, seq)) WITHOUT ROWID;
CREATE TABLE dispatch (
  run_id INTEGER NOT NULL REFERENCES run ON DELETE CASCADE,
  seq INTEGER NOT NULL, queue_len INTEGER,
  hot_opcode_count INTEGER, hot_window_count INTEGER, graph_node_count INTEGER,
  graph_edge_count INTEGER, frontier_density_bps INTEGER, memory_pressure_bps INTEGER,
  resident_device_bytes INTEGER, device_memory_budget_bytes INTEGER,
  topology TEXT, predicted_ns INTEGER, measured_ns INTEGER, rule TEXT, start_ns INTEGER, replica INTEGER,
  sequences INTEGER, tokens INTEGER, outputs INTEGER, waiting INTEGER, kv_blocks INTEGER,
  PRIMARY KEY (run_id, seq)) WITHOUT ROWID;
CREATE TABLE interval (
  run_id INTEGER NOT NULL REFERENCES run ON DELETE CASCADE,
  side TEXT NOT NULL,
  start_ns INTEGER NOT NULL, waiting INTEGER, running INTEGER, kv_tokens INTEGER,
  PRIMARY KEY (run_id, side, start_ns)) WITHOUT ROWID;
CREATE TABLE dense_pass (
  run_id INTEGER NOT NULL REFERENCES run ON DELETE CASCADE,
  side TEXT NOT NULL,
  pass TEXT NOT NULL, forwards INTEGER,
  host_cache_requests INTEGER, host_cache_hits INTEGER, host_cache_misses INTEGER,
  host_cache_evictions INTEGER, host_cache_evicted_bytes INTEGER,
  device_cache_requests INTEGER, device_cache_hits INTEGER, device_cache_misses INTEGER,
  device_cache_evictions INTEGER, device_cache_evicted_bytes INTEGER,
  peak_host_layers INTEGER, peak_host_bytes INTEGER, peak_device_layers INTEGER, peak_device_bytes INTEGER,
  disk_to_host_bytes INTEGER, disk_to_device_bytes INTEGER, host_to_device_bytes INTEGER,
  PRIMARY KEY (run_id, side, pass)) WITHOUT ROWID;
CREATE TABLE content (content_id INTEGER PRIMARY KEY, crc32 INTEGER NOT NULL, bytes BLOB NOT NULL);
CREATE INDEX content_by_crc32 ON content (crc32);
CREATE TABLE input (
  run_id INTEGER NOT NULL REFERENCES run ON DELETE CASCADE,
  name TEXT NOT NULL, content_id INTEGER NOT NULL REFERENCES content,
  PRIMARY KEY (run_id, name)) WITHOUT ROWID;
CREATE TABLE comparison (
  comparison_id INTEGER PRIMARY KEY AUTOINCREMENT, run_id INTEGER REFERENCES run ON DELETE CASCADE,
  uid TEXT NOT NULL UNIQUE DEFAULT ('comparison-' || lower(hex(randomblob(16)))),
  created TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ', 'now')),
  version TEXT NOT NULL, subject TEXT NOT NULL, source TEXT NOT NULL);
CREATE INDEX comparison_by_run ON comparison (run_id);
CREATE TABLE compared (
  comparison_id INTEGER NOT NULL REFERENCES comparison ON DELETE CASCADE, seq INTEGER NOT NULL,
  figure TEXT, label TEXT, unit TEXT, predicted REAL, measured REAL, relative_error REAL, allowed REAL,
  beyond INTEGER, cause TEXT,
  PRIMARY KEY (comparison_id, seq)) WITHOUT ROWID;
CREATE TABLE infeasible (
  uid TEXT PRIMARY KEY, created TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ', 'now')),
  version TEXT NOT NULL, options TEXT NOT NULL, reason TEXT NOT NULL) WITHOUT ROWID;
CREATE VIEW runs AS SELECT
  r.run_id, created, command, coalesce(verdict, status) AS status,
  arch, model, quant, device, engine, policy, calibrated, correction, backend, kernels,
  memory_bytes, budget_bytes, kv_pool_tokens, stored_bytes, derived_bytes, activations_bytes,
  workspace_bytes, state_bytes, driver_bytes, peak_run,
  r.device_bytes AS predicted_device_bytes, nullif(m.device_bytes, 0) AS measured_device_bytes,
  p.busy_ms AS predicted_busy_ms, CASE s.side WHEN 'measured' THEN s.busy_ms END AS measured_busy_ms,
  repriced_ms, out_of_memory, p.gpus,
  s.requests, s.completed, s.rejected, s.rejected_too_long, s.rejected_empty,
  s.input_tokens, s.output_tokens, s.cached_tokens, s.dispatches, s.prefill_dispatches, s.switches,
  s.refused, s.preemptions, s.peak_kv_tokens, s.duration_ms, s.output_tokens_per_s,
  s.ttft_ms_mean, s.ttft_ms_p50, s.ttft_ms_p90, s.ttft_ms_p99,
  s.tpot_ms_mean, s.tpot_ms_p50, s.tpot_ms_p90, s.tpot_ms_p99,
  s.queue_ms_mean, s.queue_ms_p50, s.queue_ms_p90, s.queue_ms_p99,
  s.handover_ms, s.accepted_drafts, s.overloaded, uid, version, checkpoint, stored_format, options
FROM run r LEFT JOIN measurement m ON m.run_id = r.run_id
  LEFT JOIN summary p ON p.run_id = r.run_id AND p.side = 'predicted'
  LEFT JOIN summary s ON s.run_id = r.run_id
    AND s.side = CASE command WHEN 'run' THEN 'measured' ELSE 'predicted' END;
CREATE VIEW points AS SELECT
  uid AS point, run_id, status, NULL AS reason, options, gpus, completed, rejected, duration_ms,
  output_tokens_per_s, ttft_ms_p50, ttft_ms_p99, tpot_ms_p50, tpot_ms_p99, overloaded
FROM runs WHERE uid GLOB 'point-*'
UNION ALL SELECT uid, NULL, 'infeasible', reason, options, NULL, NULL, NULL, NULL,
  NULL, NULL, NULL, NULL, NULL, NULL
FROM infeasible i WHERE NOT EXISTS (SELECT 1 FROM run WHERE uid = i.uid);
CREATE VIEW summaries AS SELECT * FROM summary;
CREATE VIEW topologies AS SELECT * FROM topology;
CREATE VIEW traversals AS SELECT * FROM traversal;
CREATE VIEW node_memory AS SELECT * FROM node;
CREATE VIEW requests AS SELECT * FROM request;
CREATE VIEW timeline AS SELECT * FROM interval;
CREATE VIEW dense_passes AS SELECT * FROM dense_pass;
CREATE VIEW inputs AS SELECT run_id, name, bytes FROM input JOIN content USING (content_id);
CREATE VIEW dispatches AS SELECT
  run_id, seq, queue_len, hot_opcode_count, hot_window_count, graph_node_count, graph_edge_count,
  frontier_density_bps, memory_pressure_bps, resident_device_bytes, device_memory_budget_bytes,
  topology, predicted_ns, nullif(measured_ns, 0) AS measured_ns,
  rule, start_ns, replica, sequences, tokens, outputs, waiting, kv_blocks
FROM dispatch;
CREATE VIEW comparisons AS SELECT
  comparison_id, run_id, created, subject, source, seq, figure, label, unit, predicted, measured,
  relative_error, allowed, beyond, nullif(cause, '') AS cause
FROM comparison JOIN compared USING (comparison_id);

INSERT INTO run VALUES
(1,'run-0f7e9fc733aedc664209487abbe17474','2026-12-25T17:35:00Z','0.1.0','sim','simulated','{"workload": "tiny.json", "device": "l4", "policy": "hints", "trace": "trace.csv", "record": "dispatches"}','sm_89','tiny','bf16',NULL,'bf16','l4','native','hints',0,NULL,23654532382,21289079143,74112,8192,1310720,4593472,20745330688,536872768,21288189952,81036448,'mixed'),
(2,'run-eaf743a043a2aa9b55aef732d786e36d','2026-12-25T17:35:00Z','0.1.0','sim','simulated','{"workload": "deep.json", "device": "cpu.json", "budget": "3.5MiB", "stream": "true", "requests": "2", "input-tokens": "8", "output-tokens": "2", "record": "summary"}','cpu','deep','bf16',NULL,'bf16','a cpu','native','best',0,NULL,1000000000,3670016,1622656,8192,889344,324912,49152,1616,2895872,32,'mixed'),
(3,'run-f1cbfe36d1f57f87fecc767587d9cf83','2026-12-25T17:35:00Z','0.1.0','sim','simulated','{"workload": "grid:2", "device": "l4", "record": "dispatches"}','sm_89','grid:2','u32',NULL,NULL,'l4','native','best',0,NULL,23654532382,21289079143,20,8,16,256,16,538967748,538968064,0,NULL),
(4,'run-3b0265ed9dfe689d933ad03e86c7f0cc','2026-12-25T17:35:00Z','0.1.0','sim','refused','{"workload": "grid:999", "device": "cpu.json", "budget": "21KiB", "policy": "sparse,dense", "record": "summary"}','cpu','grid:999','u32',NULL,NULL,'a cpu','native','sparse',0,NULL,1000000000,21504,11984,0,3996,256,4124,4216,24576,0,NULL),
(5,'run-9af97a5ac3af7913027ec949b3d3b0e4','2026-12-25T17:35:00Z','0.1.0','sim','simulated','{"workload": "grid:999", "device": "cpu.json", "budget": "21KiB", "policy": "sparse,dense", "record": "summary"}','cpu','grid:999','u32',NULL,NULL,'a cpu','native','dense',0,NULL,1000000000,21504,11984,128,128,256,4124,3860,20480,0,NULL),
(6,'run-c2ea2bc9b1054a7d5be68e3d4e667f64','2026-12-25T17:35:00Z','0.1.0','sim','simulated','{"device": "l4", "policy": "hints", "trace": "hints.csv", "record": "dispatches"}','sm_89','hints.csv','u32',NULL,NULL,'l4','native','hints',0,NULL,23654532382,0,0,0,0,0,0,0,25600,0,NULL),
(7,'run-284ec5f0f07e5a4d7eef350f8bf6a479','2026-12-25T17:35:00Z','0.1.0','run','unfinished','{"workload": "tiny.json", "device": "cpu.json", "requests": "2", "input-tokens": "8", "output-tokens": "2", "memory-tolerance": "1000", "time-tolerance": "1000", "record": "dispatches"}','cpu','tiny','bf16',NULL,'bf16','a cpu','native','best',0,NULL,1000000000,900000000,74112,8192,2621440,245760,16384,3712,2969600,32,'mixed'),
(8,'run-39d61936b4770d4d5605e6531b93b82c','2026-12-25T17:35:00Z','0.1.0','run','unfinished','{"workload": "tiny.json", "device": "cpu.json", "tokens": "1,2", "record": "summary"}','cpu','tiny','bf16',NULL,'bf16','a cpu','native','best',0,NULL,1000000000,900000000,74112,8192,2621440,245760,8192,3712,2961408,16,'mixed'),
(9,'run-a525aa6cbf9ef2f9d5edba3c0b698d5b','2026-12-25T17:35:00Z','0.1.0','run','unfinished','{"workload": "grid:2", "device": "cpu.json", "record": "dispatches"}','cpu','grid:2','u32',NULL,NULL,'a cpu','native','best',0,NULL,1000000000,900000000,20,8,16,256,16,3780,4096,0,NULL),
(10,'run-85d3048ed9a8dbeec299cb581bc40118','2026-12-25T17:35:00Z','0.1.0','run','unfinished','{"workload": "grid:2", "device": "cpu.json", "policy": "sparse,dense,hybrid"}','cpu','grid:2','u32',NULL,NULL,'a cpu','native','sparse',0,NULL,1000000000,900000000,20,0,8,256,16,3796,4096,0,NULL),
(11,'run-2da8391231ef89817fadc505f1a4ea99','2026-12-25T17:35:00Z','0.1.0','run','emulated','{"workload": "grid:2", "device": "cpu.json", "policy": "sparse,dense,hybrid"}','sm_90','grid:2','u32',NULL,NULL,'cuda:0 emulated','native','dense',0,NULL,1000000000,900000000,20,8,8,256,16,3788,4096,0,NULL),
(12,'run-bc20cf0cfa9bfd6a439f8a18a382c99c','2026-12-25T17:35:01Z','0.1.0','run','unfinished','{"workload": "grid:2", "device": "cpu.json", "policy": "sparse,dense,hybrid"}','cpu','grid:2','u32',NULL,NULL,'a cpu','native','hybrid',0,NULL,1000000000,900000000,20,8,16,256,16,3780,4096,0,NULL),
(13,'point-9bf2a5383fec7bbe','2026-12-25T17:35:01Z','0.1.0','sim','simulated','{"workload": "tiny.json", "device": "l4", "tp": "1", "requests": "2", "input-tokens": "8", "output-tokens": "2"}','sm_89','tiny','bf16',NULL,'bf16','l4','native','best',0,NULL,23654532382,21289079143,74112,8192,1310720,4593472,20745330688,536872768,21288189952,81036448,'mixed'),
(14,'run-cea1e595ca2e2b22f970b755213c5c09','2026-12-25T17:35:01Z','0.1.0','sim','simulated','{"workload": "tiny.json", "device": "l4", "engine": "vllm", "trace": "server.log and result.json (rebuilt)", "concurrency": "2"}','sm_89','tiny','bf16',NULL,'bf16','l4','vllm@0.35.0','best',0,'server.log',23654532382,22043919646,74112,17819402,2425880,12967219,21828169728,719330283,22580786624,85266288,'mixed');

INSERT INTO measurement VALUES
(7,'cpu','avx512',2969600,0.09421,'confirmed',NULL),
(8,'cpu','avx512',2965504,0.040943,'unjudged',NULL),
(9,'cpu','avx512',4096,0.000111,'refuted',NULL),
(12,'cuda','sm_90',4096,NULL,'refuted','out of memory with 12 KiB in use');

INSERT INTO summary VALUES
(1,'predicted',1,4,2,2,1,1,29,4,0,3,2,0,0,0,48,0.1757,0.1757,22766.078542970972,0.06769,0.06769,0.074098,0.0755398,0.05801,0.05801,0.05801,0.05801,0.007646,0.007646,0.0137628,0.01513908,NULL,NULL,0),
(2,'predicted',1,2,2,0,0,0,16,4,0,2,1,0,0,0,32,5.188406,5.188406,770.9496905215206,3.046913,3.046913,3.046913,3.046913,2.141493,2.141493,2.141493,2.141493,0.0,0.0,0.0,0.0,NULL,NULL,0),
(3,'predicted',1,0,0,0,0,0,0,0,0,2,0,0,0,0,0,0.021,0.021,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,0),
(4,'predicted',1,0,0,0,0,0,0,0,0,1,0,0,1,0,0,0.0,0.0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,0),
(5,'predicted',1,0,0,0,0,0,0,0,0,998,0,0,0,0,0,3.096902,3.096902,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,0),
(6,'predicted',1,0,0,0,0,0,0,0,0,2,0,1,0,0,0,0.026134,0.026134,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,0),
(7,'measured',1,2,2,0,0,0,16,4,0,2,1,0,0,0,32,0.035674,0.035674,112126.47866793744,0.028413,0.028413,0.028413,0.028413,0.007261,0.007261,0.007261,0.007261,0.0,0.0,0.0,0.0,NULL,NULL,0),
(7,'predicted',1,2,2,0,0,0,16,4,0,2,1,0,0,0,32,0.09421,0.09421,42458.33775607685,0.053022,0.053022,0.053022,0.053022,0.041188,0.041188,0.041188,0.041188,0.0,0.0,0.0,0.0,NULL,NULL,0),
(8,'measured',1,1,1,0,0,0,2,1,0,1,1,0,0,0,16,0.016825,0.016825,59435.36404160476,0.016825,0.016825,0.016825,0.016825,NULL,NULL,NULL,NULL,0.0,0.0,0.0,0.0,NULL,NULL,0),
(8,'predicted',1,1,1,0,0,0,2,1,0,1,1,0,0,0,16,0.040943,0.040943,24424.19949686149,0.040943,0.040943,0.040943,0.040943,NULL,NULL,NULL,NULL,0.0,0.0,0.0,0.0,NULL,NULL,0),
(9,'measured',1,0,0,0,0,0,0,0,0,2,0,0,0,0,0,9e-05,9e-05,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,0),
(9,'predicted',1,0,0,0,0,0,0,0,0,2,0,0,0,0,0,0.000111,0.000111,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,0),
(10,'predicted',1,0,0,0,0,0,0,0,0,2,0,0,0,0,0,0.000183,0.000183,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,0),
(11,'predicted',1,0,0,0,0,0,0,0,0,2,0,0,0,0,0,0.000171,0.000171,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,0),
(12,'predicted',1,0,0,0,0,0,0,0,0,2,0,0,0,0,0,0.000193,0.000193,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,0),
(13,'predicted',1,2,2,0,0,0,16,4,0,2,1,0,0,0,32,0.091931,0.091931,43510.89404009529,0.042186,0.042186,0.042186,0.042186,0.049745,0.049745,0.049745,0.049745,0.0,0.0,0.0,0.0,NULL,NULL,0),
(14,'predicted',1,2,2,0,0,0,20,4,0,2,1,0,0,0,32,18.278273,9.004553,218.839055527839,17.780924,17.780924,17.780924,17.780924,0.497349,0.497349,0.497349,0.497349,0.0,0.0,0.0,0.0,NULL,NULL,0);

INSERT INTO topology VALUES
(1,'predicted','dense',3),
(2,'predicted','fused',2),
(3,'predicted','fused',2),
(4,'predicted','refused',1),
(5,'predicted','dense',998),
(6,'predicted','dense',1),
(6,'predicted','sparse',1),
(7,'measured','fused',2),
(7,'predicted','fused',2),
(8,'measured','fused',1),
(8,'predicted','fused',1),
(9,'measured','fused',2),
(9,'predicted','fused',2),
(10,'predicted','sparse',2),
(11,'predicted','dense',2),
(12,'predicted','hybrid',2),
(13,'predicted','fused',2),
(14,'predicted','hybrid',2);

INSERT INTO traversal VALUES
(3,'predicted','0',2,2,2,2,1,1),
(4,'predicted','1',999,1996,1,1,1,0),
(5,'predicted','1',999,1996,999,998,2,993014),
(9,'measured','0',2,2,2,2,1,1),
(9,'predicted','0',2,2,2,2,1,1),
(10,'predicted','0',2,2,2,2,1,2),
(11,'predicted','0',2,2,2,2,1,1),
(12,'predicted','0',2,2,2,2,1,1);

INSERT INTO node VALUES
(1,0,'input','input',0,0,0,35840,0,0,0,0,2),
(1,1,'embedding','embedding',8192,0,262144,0,0,262144,0,1,15),
(1,2,'layers.0.attention_norm','rms_norm',128,0,262144,0,0,262144,1048576,2,4),
(1,3,'layers.0.qkv','matmul',24576,0,786432,4456448,0,786432,262144,3,7),
(1,4,'layers.0.rotary','rotary',0,8192,0,0,0,0,262144,3,7),
(1,5,'layers.0.kv_cache','cache_write',0,0,0,0,20745330688,0,262144,3,7),
(1,6,'layers.0.attention','attention',0,0,262144,101184,0,262144,1048576,6,8),
(1,7,'layers.0.attention_output','matmul',8192,0,262144,4456448,0,262144,262144,7,9),
(1,8,'layers.0.attention_add','add',0,0,0,0,0,0,0,1,15),
(1,9,'layers.0.mlp_norm','rms_norm',128,0,262144,0,0,262144,262144,9,11),
(1,10,'layers.0.gate_up','matmul',16384,0,524288,4456448,0,524288,524288,10,12),
(1,11,'layers.0.activation','activation',0,0,262144,0,0,262144,262144,11,13),
(1,12,'layers.0.down','matmul',8192,0,262144,4456448,0,262144,524288,12,14),
(1,13,'layers.0.mlp_add','add',0,0,0,0,0,0,0,1,15),
(1,14,'select','select',0,0,32768,0,0,32768,262144,14,16),
(1,15,'final_norm','rms_norm',128,0,32768,0,0,32768,0,15,17),
(1,16,'head','matmul',8192,0,65536,4456448,0,65536,32768,16,18),
(1,17,'argmax','argmax',0,0,1024,0,0,1024,0,17,18),
(2,0,'input','input',0,0,0,304,0,0,0,0,2),
(2,1,'embedding','embedding',8192,0,4608,0,0,4608,0,1,39),
(2,2,'layers.0.attention_norm','rms_norm',128,0,4608,0,0,4608,18432,2,4),
(2,3,'layers.0.qkv','matmul',24576,0,13824,262144,0,13824,4608,3,7),
(2,4,'layers.0.rotary','rotary',0,8192,0,0,0,0,4608,3,7),
(2,5,'layers.0.kv_cache','cache_write',0,0,0,0,16384,0,4608,3,7),
(2,6,'layers.0.attention','attention',0,0,4608,62464,0,4608,18432,6,8),
(2,7,'layers.0.attention_output','matmul',8192,0,4608,262144,0,4608,4608,7,9),
(2,8,'layers.0.attention_add','add',0,0,0,0,0,0,0,1,39),
(2,9,'layers.0.mlp_norm','rms_norm',128,0,4608,0,0,4608,4608,9,11),
(2,10,'layers.0.gate_up','matmul',1048576,0,589824,262144,0,589824,299520,10,12),
(2,11,'layers.0.activation','activation',0,0,294912,0,0,294912,4608,11,13),
(2,12,'layers.0.down','matmul',524288,0,4608,262144,0,4608,299520,12,14),
(2,13,'layers.0.mlp_add','add',0,0,0,0,0,0,0,1,39),
(2,14,'layers.1.attention_norm','rms_norm',128,0,4608,0,0,4608,18432,14,16),
(2,15,'layers.1.qkv','matmul',24576,0,13824,262144,0,13824,4608,15,19),
(2,16,'layers.1.rotary','rotary',0,0,0,0,0,0,4608,15,19),
(2,17,'layers.1.kv_cache','cache_write',0,0,0,0,16384,0,4608,15,19),
(2,18,'layers.1.attention','attention',0,0,4608,62464,0,4608,18432,18,20),
(2,19,'layers.1.attention_output','matmul',8192,0,4608,262144,0,4608,4608,19,21),
(2,20,'layers.1.attention_add','add',0,0,0,0,0,0,0,1,39),
(2,21,'layers.1.mlp_norm','rms_norm',128,0,4608,0,0,4608,4608,21,23),
(2,22,'layers.1.gate_up','matmul',1048576,0,589824,262144,0,589824,299520,22,24),
(2,23,'layers.1.activation','activation',0,0,294912,0,0,294912,4608,23,25),
(2,24,'layers.1.down','matmul',524288,0,4608,262144,0,4608,299520,24,26),
(2,25,'layers.1.mlp_add','add',0,0,0,0,0,0,0,1,39),
(2,26,'layers.2.attention_norm','rms_norm',128,0,4608,0,0,4608,18432,26,28),
(2,27,'layers.2.qkv','matmul',24576,0,13824,262144,0,13824,4608,27,31),
(2,28,'layers.2.rotary','rotary',0,0,0,0,0,0,4608,27,31),
(2,29,'layers.2.kv_cache','cache_write',0,0,0,0,16384,0,4608,27,31),
(2,30,'layers.2.attention','attention',0,0,4608,62464,0,4608,18432,30,32),
(2,31,'layers.2.attention_output','matmul',8192,0,4608,262144,0,4608,4608,31,33),
(2,32,'layers.2.attention_add','add',0,0,0,0,0,0,0,1,39),
(2,33,'layers.2.mlp_norm','rms_norm',128,0,4608,0,0,4608,4608,33,35),
(2,34,'layers.2.gate_up','matmul',1048576,0,589824,262144,0,589824,299520,34,36),
(2,35,'layers.2.activation','activation',0,0,294912,0,0,294912,4608,35,37),
(2,36,'layers.2.down','matmul',524288,0,4608,262144,0,4608,299520,36,38),
(2,37,'layers.2.mlp_add','add',0,0,0,0,0,0,0,1,39),
(2,38,'select','select',0,0,512,0,0,512,4608,38,40),
(2,39,'final_norm','rms_norm',128,0,512,0,0,512,0,39,41),
(2,40,'head','matmul',8192,0,512,262144,0,512,512,40,42),
(2,41,'argmax','argmax',0,0,256,0,0,256,0,41,42),
(3,0,'graph','graph',20,0,0,0,0,NULL,NULL,NULL,NULL),
(3,1,'start','start',0,0,0,256,16,NULL,NULL,NULL,NULL),
(3,2,'push','push',0,0,8,0,0,NULL,NULL,NULL,NULL),
(3,3,'pull','pull',0,8,8,0,0,NULL,NULL,NULL,NULL),
(4,0,'graph','graph',11984,0,0,0,0,NULL,NULL,NULL,NULL),
(4,1,'start','start',0,0,0,256,4124,NULL,NULL,NULL,NULL),
(4,2,'push','push',0,0,3996,0,0,NULL,NULL,NULL,NULL),
(4,3,'pull','pull',0,0,0,0,0,NULL,NULL,NULL,NULL),
(5,0,'graph','graph',11984,0,0,0,0,NULL,NULL,NULL,NULL),
(5,1,'start','start',0,0,0,256,4124,NULL,NULL,NULL,NULL),
(5,2,'push','push',0,0,0,0,0,NULL,NULL,NULL,NULL),
(5,3,'pull','pull',0,128,128,0,0,NULL,NULL,NULL,NULL),
(7,0,'input','input',0,0,0,35840,0,0,0,0,2),
(7,1,'embedding','embedding',8192,0,524288,0,0,524288,0,1,15),
(7,2,'layers.0.attention_norm','rms_norm',128,0,524288,0,0,524288,2097152,2,4),
(7,3,'layers.0.qkv','matmul',24576,0,1572864,147456,0,1572864,524288,3,7),
(7,4,'layers.0.rotary','rotary',0,8192,0,0,0,0,524288,3,7),
(7,5,'layers.0.kv_cache','cache_write',0,0,0,0,16384,0,524288,3,7),
(7,6,'layers.0.attention','attention',0,0,524288,62464,0,524288,2097152,6,8),
(7,7,'layers.0.attention_output','matmul',8192,0,524288,147456,0,524288,524288,7,9),
(7,8,'layers.0.attention_add','add',0,0,0,0,0,0,0,1,15),
(7,9,'layers.0.mlp_norm','rms_norm',128,0,524288,0,0,524288,524288,9,11),
(7,10,'layers.0.gate_up','matmul',16384,0,1048576,147456,0,1048576,1048576,10,12),
(7,11,'layers.0.activation','activation',0,0,524288,0,0,524288,524288,11,13),
(7,12,'layers.0.down','matmul',8192,0,524288,147456,0,524288,1048576,12,14),
(7,13,'layers.0.mlp_add','add',0,0,0,0,0,0,0,1,15),
(7,14,'select','select',0,0,65536,0,0,65536,524288,14,16),
(7,15,'final_norm','rms_norm',128,0,65536,0,0,65536,0,15,17),
(7,16,'head','matmul',8192,0,65536,147456,0,65536,65536,16,18),
(7,17,'argmax','argmax',0,0,1024,0,0,1024,0,17,18),
(8,0,'input','input',0,0,0,35840,0,0,0,0,2),
(8,1,'embedding','embedding',8192,0,524288,0,0,524288,0,1,15),
(8,2,'layers.0.attention_norm','rms_norm',128,0,524288,0,0,524288,2097152,2,4),
(8,3,'layers.0.qkv','matmul',24576,0,1572864,147456,0,1572864,524288,3,7),
(8,4,'layers.0.rotary','rotary',0,8192,0,0,0,0,524288,3,7),
(8,5,'layers.0.kv_cache','cache_write',0,0,0,0,8192,0,524288,3,7),
(8,6,'layers.0.attention','attention',0,0,524288,62464,0,524288,2097152,6,8),
(8,7,'layers.0.attention_output','matmul',8192,0,524288,147456,0,524288,524288,7,9),
(8,8,'layers.0.attention_add','add',0,0,0,0,0,0,0,1,15),
(8,9,'layers.0.mlp_norm','rms_norm',128,0,524288,0,0,524288,524288,9,11),
(8,10,'layers.0.gate_up','matmul',16384,0,1048576,147456,0,1048576,1048576,10,12),
(8,11,'layers.0.activation','activation',0,0,524288,0,0,524288,524288,11,13),
(8,12,'layers.0.down','matmul',8192,0,524288,147456,0,524288,1048576,12,14),
(8,13,'layers.0.mlp_add','add',0,0,0,0,0,0,0,1,15),
(8,14,'select','select',0,0,65536,0,0,65536,524288,14,16),
(8,15,'final_norm','rms_norm',128,0,65536,0,0,65536,0,15,17),
(8,16,'head','matmul',8192,0,65536,147456,0,65536,65536,16,18),
(8,17,'argmax','argmax',0,0,1024,0,0,1024,0,17,18),
(9,0,'graph','graph',20,0,0,0,0,NULL,NULL,NULL,NULL),
(9,1,'start','start',0,0,0,256,16,NULL,NULL,NULL,NULL),
(9,2,'push','push',0,0,8,0,0,NULL,NULL,NULL,NULL),
(9,3,'pull','pull',0,8,8,0,0,NULL,NULL,NULL,NULL),
(10,0,'graph','graph',20,0,0,0,0,NULL,NULL,NULL,NULL),
(10,1,'start','start',0,0,0,256,16,NULL,NULL,NULL,NULL),
(10,2,'push','push',0,0,8,0,0,NULL,NULL,NULL,NULL),
(10,3,'pull','pull',0,0,0,0,0,NULL,NULL,NULL,NULL),
(11,0,'graph','graph',20,0,0,0,0,NULL,NULL,NULL,NULL),
(11,1,'start','start',0,0,0,256,16,NULL,NULL,NULL,NULL),
(11,2,'push','push',0,0,0,0,0,NULL,NULL,NULL,NULL),
(11,3,'pull','pull',0,8,8,0,0,NULL,NULL,NULL,NULL),
(12,0,'graph','graph',20,0,0,0,0,NULL,NULL,NULL,NULL),
(12,1,'start','start',0,0,0,256,16,NULL,NULL,NULL,NULL),
(12,2,'push','push',0,0,8,0,0,NULL,NULL,NULL,NULL),
(12,3,'pull','pull',0,8,8,0,0,NULL,NULL,NULL,NULL),
(13,0,'input','input',0,0,0,35840,0,0,0,0,2),
(13,1,'embedding','embedding',8192,0,262144,0,0,262144,0,1,15),
(13,2,'layers.0.attention_norm','rms_norm',128,0,262144,0,0,262144,1048576,2,4),
(13,3,'layers.0.qkv','matmul',24576,0,786432,4456448,0,786432,262144,3,7),
(13,4,'layers.0.rotary','rotary',0,8192,0,0,0,0,262144,3,7),
(13,5,'layers.0.kv_cache','cache_write',0,0,0,0,20745330688,0,262144,3,7),
(13,6,'layers.0.attention','attention',0,0,262144,101184,0,262144,1048576,6,8),
(13,7,'layers.0.attention_output','matmul',8192,0,262144,4456448,0,262144,262144,7,9),
(13,8,'layers.0.attention_add','add',0,0,0,0,0,0,0,1,15),
(13,9,'layers.0.mlp_norm','rms_norm',128,0,262144,0,0,262144,262144,9,11),
(13,10,'layers.0.gate_up','matmul',16384,0,524288,4456448,0,524288,524288,10,12),
(13,11,'layers.0.activation','activation',0,0,262144,0,0,262144,262144,11,13),
(13,12,'layers.0.down','matmul',8192,0,262144,4456448,0,262144,524288,12,14),
(13,13,'layers.0.mlp_add','add',0,0,0,0,0,0,0,1,15),
(13,14,'select','select',0,0,32768,0,0,32768,262144,14,16),
(13,15,'final_norm','rms_norm',128,0,32768,0,0,32768,0,15,17),
(13,16,'head','matmul',8192,0,65536,4456448,0,65536,32768,16,18),
(13,17,'argmax','argmax',0,0,1024,0,0,1024,0,17,18),
(14,0,'input','input',0,17815306,0,0,0,0,0,0,2),
(14,1,'embedding','embedding',8192,0,0,0,0,262144,0,1,15),
(14,2,'layers.0.attention_norm','rms_norm',128,0,0,0,0,262144,1048576,2,4),
(14,3,'layers.0.qkv','matmul',24576,0,0,0,0,786432,262144,3,7),
(14,4,'layers.0.rotary','rotary',0,4096,0,0,0,0,262144,3,7),
(14,5,'layers.0.kv_cache','cache_write',0,0,0,0,21828169728,0,262144,3,7),
(14,6,'layers.0.attention','attention',0,0,0,0,0,262144,1048576,6,8),
(14,7,'layers.0.attention_output','matmul',8192,0,0,0,0,262144,262144,7,9),
(14,8,'layers.0.attention_add','add',0,0,0,0,0,0,0,1,15),
(14,9,'layers.0.mlp_norm','rms_norm',128,0,0,0,0,262144,262144,9,11),
(14,10,'layers.0.gate_up','matmul',16384,0,0,0,0,524288,524288,10,12),
(14,11,'layers.0.activation','activation',0,0,0,0,0,262144,262144,11,13),
(14,12,'layers.0.down','matmul',8192,0,0,0,0,262144,524288,12,14),
(14,13,'layers.0.mlp_add','add',0,0,0,0,0,0,0,1,15),
(14,14,'select','select',0,0,0,0,0,32768,262144,14,16),
(14,15,'final_norm','rms_norm',128,0,0,0,0,32768,0,15,17),
(14,16,'head','matmul',8192,0,0,0,0,65536,32768,16,18),
(14,17,'argmax','argmax',0,0,0,0,0,1024,0,17,18);

INSERT INTO request VALUES
(1,0,'completed',0,20,3,0.0,0.05968,0.05801,0,0),
(1,1,'completed',100000,9,1,0.015292,0.0757,NULL,0,0),
(1,2,'too-long',200000,500,1,NULL,NULL,NULL,0,0),
(1,3,'empty',300000,0,0,NULL,NULL,NULL,0,0),
(7,0,'completed',0,8,2,0.0,0.028413,0.007261,0,0),
(7,1,'completed',0,8,2,0.0,0.028413,0.007261,0,0),
(13,0,'completed',0,8,2,0.0,0.042186,0.049745,0,0),
(13,1,'completed',0,8,2,0.0,0.042186,0.049745,0,0),
(14,0,'completed',0,10,2,0.0,17.780924,0.497349,0,0),
(14,1,'completed',0,10,2,0.0,17.780924,0.497349,0,0);

INSERT INTO dispatch VALUES
(1,0,1,3,0,1,20,10000,254,542867456,21289079143,'dense',59680,0,'high-density',0,0,1,20,1,0,2),
(1,1,1,3,0,1,1,10000,254,542867456,21289079143,'dense',55612,0,'high-density',59680,0,1,1,1,0,2),
(1,2,1,3,0,1,10,10000,255,542871552,21289079143,'dense',60408,0,'high-density',115292,0,2,10,2,0,3),
(3,0,1,0,0,2,2,5000,253,538968048,21289079143,'fused',15000,0,'cheapest',0,NULL,NULL,NULL,NULL,NULL,NULL),
(3,1,1,1,1,2,2,5000,253,538968048,21289079143,'fused',6000,0,'cheapest',15000,NULL,NULL,NULL,NULL,NULL,NULL),
(6,0,5,0,0,900,0,0,0,0,0,'sparse',12003,0,'low-density',0,NULL,NULL,NULL,NULL,NULL,NULL),
(6,1,800,0,0,900,0,0,0,0,0,'dense',14131,0,'high-density',12003,NULL,NULL,NULL,NULL,NULL,NULL),
(7,0,1,3,0,1,16,10000,32,2969600,900000000,'fused',53022,28413,'cheapest',0,0,2,16,2,0,2),
(7,1,1,3,0,1,2,10000,32,2969600,900000000,'fused',41188,7261,'cheapest',28413,0,2,2,2,0,2),
(9,0,1,0,0,2,2,5000,0,4080,900000000,'fused',89,90,'cheapest',0,NULL,NULL,NULL,NULL,NULL,NULL),
(9,1,1,1,1,2,2,5000,0,4080,900000000,'fused',22,0,'cheapest',89,NULL,NULL,NULL,NULL,NULL,NULL);

INSERT INTO interval VALUES
(1,'predicted',0,0,2,48),
(2,'predicted',0,0,2,32),
(2,'predicted',1000000,0,2,32),
(2,'predicted',2000000,0,2,32),
(2,'predicted',3000000,0,2,32),
(2,'predicted',4000000,0,2,32),
(2,'predicted',5000000,0,2,32),
(7,'measured',0,0,2,32),
(7,'predicted',0,0,2,32),
(8,'measured',0,0,1,16),
(8,'predicted',0,0,1,16),
(13,'predicted',0,0,2,32),
(14,'predicted',0,0,0,0),
(14,'predicted',1000000,0,0,0),
(14,'predicted',2000000,0,0,0),
(14,'predicted',3000000,0,0,0),
(14,'predicted',4000000,0,0,0),
(14,'predicted',5000000,0,0,0),
(14,'predicted',6000000,0,0,0),
(14,'predicted',7000000,0,0,0),
(14,'predicted',8000000,0,0,0),
(14,'predicted',9000000,0,2,32),
(14,'predicted',10000000,0,2,32),
(14,'predicted',11000000,0,2,32),
(14,'predicted',12000000,0,2,32),
(14,'predicted',13000000,0,2,32),
(14,'predicted',14000000,0,2,32),
(14,'predicted',15000000,0,2,32),
(14,'predicted',16000000,0,2,32),
(14,'predicted',17000000,0,2,32),
(14,'predicted',18000000,0,2,32);

INSERT INTO dense_pass VALUES
(2,'predicted','decode',1,3,0,3,0,0,3,0,3,3,4817664,0,0,1,1605888,0,4817664,0),
(2,'predicted','prefill',1,3,0,3,0,0,3,0,3,2,3211776,0,0,1,1605888,0,4817664,0);

INSERT INTO content VALUES
(1,915011378,CAST('{"model_type": "llama", "dtype": "bfloat16", "vocab_size": 64, "hidden_size": 64, "intermediate_size": 64, "num_hidden_layers": 1, "num_attention_heads": 2, "max_position_embeddings": 64}
' AS BLOB)),
(2,1387609506,CAST('{
  "name": "l4",
  "sm": 89,
  "units": 58,
  "memory_bytes": 23654532382,
  "driver_bytes": 536870912,
  "granularity_bytes": 2097152,
  "usd_per_hour": 0.6,
  "memory_bytes_per_s": 300000000000,
  "f32_flops": 30300000000000,
  "bf16_flops": 121000000000000,
  "fp8_flops": 242000000000000,
  "fp4_flops": 0,
  "intra_node_bytes_per_s": 32000000000,
  "inter_node_bytes_per_s": 25000000000,
  "gpus_per_node": 8,
  "unified_memory": false,
  "calibrated": false,
  "engine": "native",
  "efficiencies": {
    "narrow_matmul": {"launch_ns": 3999, "memory_share": 0.96, "compute_share": 0.3034, "exposed_share": 0.08033, "depth_ns": 3.379, "element_ns": 0.02146368},
    "wide_matmul": {"launch_ns": 7008, "memory_share": 0.9373, "compute_share": 1, "exposed_share": 0.2185, "depth_ns": 1.663, "element_ns": 1.110816e-05},
    "decode_attention": {"launch_ns": 12310, "memory_share": 0.96, "compute_share": 0.06187, "exposed_share": 0.102, "depth_ns": 1.879, "element_ns": 69.5856},
    "prefill_attention": {"launch_ns": 4359, "memory_share": 0.96, "compute_share": 0.8766, "exposed_share": 0.2892, "depth_ns": 0.08552, "element_ns": 3.57504},
    "cache_write": {"launch_ns": 2000, "memory_share": 0.8, "compute_share": 0.1, "exposed_share": 0, "depth_ns": 0, "element_ns": 0},
    "activation": {"launch_ns": 2000, "memory_share": 0.8, "compute_share": 0.1, "exposed_share": 0, "depth_ns": 0, "element_ns": 0},
    "elementwise": {"launch_ns": 2000, "memory_share": 0.8, "compute_share": 0.1, "exposed_share": 0, "depth_ns": 0, "element_ns": 0},
    "collective": {"launch_ns": 4628, "memory_share": 0.366, "compute_share": 1, "exposed_share": 1, "depth_ns": 1576, "element_ns": 9.954633333333333e-06}
  },
  "overheads": {
    "step_ns": 0,
    "sequence_ns": 0,
    "prefill_ns": 0,
    "eager_launch_ns": 0,
    "older_host_stretch": 1,
    "request_ns": 0,
    "request_token_ns": 0,
    "polling_ns": 0,
    "composite_ns": 0,
    "launch_stretch": 1,
    "link_stretch": 1,
    "compute_stretch": 1,
    "recent_stretch": 1,
    "routing_skew": 0
  }
}
' AS BLOB)),
(3,1963451286,X'28b52ffd0458950200a4036172726976616c5f732c696e7075745f746f6b656e732c6f75747072656669780a302e302c32302c332c3031392c313235303033302c302c300a090060889b7bc0b835c980716d0e832304e46218730c86cb05c2'),
(4,2215230922,CAST('{"model_type": "llama", "dtype": "bfloat16", "vocab_size": 64, "hidden_size": 64, "intermediate_size": 4096, "num_hidden_layers": 3, "num_attention_heads": 2, "max_position_embeddings": 64}
' AS BLOB)),
(5,2972596211,CAST('{
  "name": "a cpu",
  "sm": 0,
  "units": 1,
  "memory_bytes": 1000000000,
  "driver_bytes": 0,
  "granularity_bytes": 4096,
  "memory_bytes_per_s": 100000000000,
  "f32_flops": 100000000000,
  "bf16_flops": 0,
  "fp8_flops": 0,
  "fp4_flops": 0,
  "intra_node_bytes_per_s": 0,
  "inter_node_bytes_per_s": 0,
  "gpus_per_node": 1,
  "unified_memory": false,
  "calibrated": false,
  "engine": "native",
  "efficiencies": {
    "narrow_matmul": {"launch_ns": 3000, "memory_share": 0.9, "compute_share": 0.75, "exposed_share": 0.2, "depth_ns": 0, "element_ns": 0},
    "wide_matmul": {"launch_ns": 3000, "memory_share": 0.9, "compute_share": 0.75, "exposed_share": 0.2, "depth_ns": 0, "element_ns": 0},
    "decode_attention": {"launch_ns": 8000, "memory_share": 0.85, "compute_share": 0.4, "exposed_share": 0.2, "depth_ns": 0, "element_ns": 0},
    "prefill_attention": {"launch_ns": 8000, "memory_share": 0.85, "compute_share": 0.4, "exposed_share": 0.2, "depth_ns": 0, "element_ns": 0},
    "cache_write": {"launch_ns": 2000, "memory_share": 0.8, "compute_share": 0.1, "exposed_share": 0, "depth_ns": 0, "element_ns": 0},
    "activation": {"launch_ns": 2000, "memory_share": 0.8, "compute_share": 0.1, "exposed_share": 0, "depth_ns": 0, "element_ns": 0},
    "elementwise": {"launch_ns": 2000, "memory_share": 0.8, "compute_share": 0.1, "exposed_share": 0, "depth_ns": 0, "element_ns": 0},
    "collective": {"launch_ns": 10000, "memory_share": 0.7, "compute_share": 1, "exposed_share": 0, "depth_ns": 0, "element_ns": 0}
  },
  "overheads": {
    "step_ns": 0,
    "sequence_ns": 0,
    "prefill_ns": 0,
    "eager_launch_ns": 0,
    "older_host_stretch": 1,
    "request_ns": 0,
    "request_token_ns": 0,
    "polling_ns": 0,
    "composite_ns": 0,
    "launch_stretch": 1,
    "link_stretch": 1,
    "compute_stretch": 1,
    "recent_stretch": 1,
    "routing_skew": 0
  }
}
' AS BLOB)),
(6,3855352956,CAST('{
  "name": "l4",
  "sm": 89,
  "units": 58,
  "memory_bytes": 23654532382,
  "driver_bytes": 536870912,
  "granularity_bytes": 2097152,
  "usd_per_hour": 0.6,
  "memory_bytes_per_s": 300000000000,
  "f32_flops": 30300000000000,
  "bf16_flops": 121000000000000,
  "fp8_flops": 242000000000000,
  "fp4_flops": 0,
  "intra_node_bytes_per_s": 32000000000,
  "inter_node_bytes_per_s": 25000000000,
  "gpus_per_node": 8,
  "unified_memory": false,
  "calibrated": false
}
' AS BLOB)),
(7,271233785,CAST('{
  "name": "a cpu",
  "sm": 0,
  "units": 1,
  "memory_bytes": 1000000000,
  "driver_bytes": 0,
  "granularity_bytes": 4096,
  "memory_bytes_per_s": 100000000000,
  "f32_flops": 100000000000,
  "bf16_flops": 0,
  "fp8_flops": 0,
  "fp4_flops": 0,
  "intra_node_bytes_per_s": 0,
  "inter_node_bytes_per_s": 0,
  "gpus_per_node": 1,
  "unified_memory": false,
  "calibrated": false
}
' AS BLOB)),
(8,2864992954,CAST('{
  "name": "l4",
  "sm": 89,
  "units": 58,
  "memory_bytes": 23654532382,
  "driver_bytes": 536870912,
  "granularity_bytes": 2097152,
  "usd_per_hour": 0.6,
  "memory_bytes_per_s": 300000000000,
  "f32_flops": 30300000000000,
  "bf16_flops": 121000000000000,
  "fp8_flops": 242000000000000,
  "fp4_flops": 0,
  "intra_node_bytes_per_s": 32000000000,
  "inter_node_bytes_per_s": 25000000000,
  "gpus_per_node": 8,
  "unified_memory": false,
  "calibrated": false,
  "scaled_from": "rtx-4090",
  "engine": "vllm",
  "efficiencies": {
    "narrow_matmul": {"launch_ns": 3999, "memory_share": 0.96, "compute_share": 0.3034, "exposed_share": 0.08033, "depth_ns": 3.379, "element_ns": 0.02146368},
    "wide_matmul": {"launch_ns": 7008, "memory_share": 0.9373, "compute_share": 1, "exposed_share": 0.2185, "depth_ns": 1.663, "element_ns": 1.110816e-05},
    "decode_attention": {"launch_ns": 12310, "memory_share": 0.96, "compute_share": 0.06187, "exposed_share": 0.102, "depth_ns": 1.879, "element_ns": 69.5856},
    "prefill_attention": {"launch_ns": 4359, "memory_share": 0.96, "compute_share": 0.8766, "exposed_share": 0.2892, "depth_ns": 0.08552, "element_ns": 3.57504},
    "cache_write": {"launch_ns": 2000, "memory_share": 0.8, "compute_share": 0.1, "exposed_share": 0, "depth_ns": 0, "element_ns": 0},
    "activation": {"launch_ns": 2000, "memory_share": 0.8, "compute_share": 0.1, "exposed_share": 0, "depth_ns": 0, "element_ns": 0},
    "elementwise": {"launch_ns": 2000, "memory_share": 0.8, "compute_share": 0.1, "exposed_share": 0, "depth_ns": 0, "element_ns": 0},
    "collective": {"launch_ns": 4628, "memory_share": 0.366, "compute_share": 1, "exposed_share": 1, "depth_ns": 1576, "element_ns": 9.954633333333333e-06},
    "fp8_matmul": {"launch_ns": 6265, "memory_share": 0.759, "compute_share": 0.4694, "exposed_share": 0.1571, "depth_ns": 1.067, "element_ns": 0.00899136},
    "fp8_block_matmul": {"launch_ns": 3464, "memory_share": 0.8296, "compute_share": 0.2539, "exposed_share": 0.01572, "depth_ns": 3.073, "element_ns": 1.8264959999999999e-06},
    "nvfp4_matmul": {"launch_ns": 4463, "memory_share": 0.8475, "compute_share": 0.6702, "exposed_share": 0.1822, "depth_ns": 3.311, "element_ns": 0.001933967},
    "widened_matmul": {"launch_ns": 9997, "memory_share": 0.96, "compute_share": 0.8361, "exposed_share": 0.7289, "depth_ns": 1.843, "element_ns": 0.004075961},
    "experts": {"launch_ns": 1.266, "memory_share": 0.8075, "compute_share": 0.2574, "exposed_share": 0.0001088, "depth_ns": 8.116, "element_ns": 0.00761472},
    "fp8_experts": {"launch_ns": 66.84764767738652, "memory_share": 0.8053853115124463, "compute_share": 0.31206052297591247, "exposed_share": 6.213984229139949e-05, "depth_ns": 6.813004623512301, "element_ns": 0.0038924937230932046},
    "fp8_block_experts": {"launch_ns": 535.4, "memory_share": 0.8039, "compute_share": 0.3924, "exposed_share": 0.0001208, "depth_ns": 9.471, "element_ns": 0.01039104},
    "nvfp4_experts": {"launch_ns": 10900, "memory_share": 0.8854, "compute_share": 0.4841, "exposed_share": 0.4151, "depth_ns": 5.37, "element_ns": 0.0014250563333333332},
    "mxfp4_experts": {"launch_ns": 1.1082119382139861, "memory_share": 0.41424805370695467, "compute_share": 0.2666614145316116, "exposed_share": 7.894253606263229e-05, "depth_ns": 7.03381383034837, "element_ns": 0.009228521293988545},
    "widened_experts": {"launch_ns": 3.1555836227233782, "memory_share": 0.8609348988163972, "compute_share": 0.3499491963128363, "exposed_share": 0.003360964147383902, "depth_ns": 0.8669887542523259, "element_ns": 0.005593172066010485},
    "fp8_decode_attention": {"launch_ns": 9056, "memory_share": 0.8725, "compute_share": 0.1106, "exposed_share": 0.000201, "depth_ns": 0.2757, "element_ns": 36.748799999999996},
    "fp8_prefill_attention": {"launch_ns": 9505, "memory_share": 0.6153, "compute_share": 0.4669, "exposed_share": 1, "depth_ns": 0.1034, "element_ns": 0.16894079999999997},
    "latent_decode": {"launch_ns": 10297.967760679774, "memory_share": 0.8715010327016257, "compute_share": 0.20695931967418138, "exposed_share": 0.20435116833529482, "depth_ns": 11.363948257537958, "element_ns": 294.76631870551284},
    "latent_prefill": {"launch_ns": 7261.682036553239, "memory_share": 0.96, "compute_share": 0.3535195892733527, "exposed_share": 0.5006076307848293, "depth_ns": 0.16633436205426708, "element_ns": 0.1357234399139662},
    "fp8_latent_decode": {"launch_ns": 8032, "memory_share": 0.4491, "compute_share": 0.1796, "exposed_share": 0.2154, "depth_ns": 73.9, "element_ns": 18.417599999999997},
    "fp8_latent_prefill": {"launch_ns": 7424, "memory_share": 0.96, "compute_share": 0.3939, "exposed_share": 0.9369, "depth_ns": 0.1412, "element_ns": 0.25824959999999997},
    "convolution": {"launch_ns": 2513, "memory_share": 0.96, "compute_share": 0.09949, "exposed_share": 3.788e-05, "depth_ns": 0.6177, "element_ns": 2.0446166666666666e-06},
    "decode_scan": {"launch_ns": 3568, "memory_share": 0.96, "compute_share": 0.6535, "exposed_share": 0.002287, "depth_ns": 0, "element_ns": 0.00012546646666666668},
    "prefill_scan": {"launch_ns": 16110, "memory_share": 0.96, "compute_share": 0.03688, "exposed_share": 7.994e-05, "depth_ns": 26.51, "element_ns": 5.132159999999999e-05},
    "one_shot_reduce": {"launch_ns": 1591, "memory_share": 0.327, "compute_share": 1, "exposed_share": 1, "depth_ns": 1785, "element_ns": 0},
    "two_shot_reduce": {"launch_ns": 39.39, "memory_share": 0.4662, "compute_share": 1, "exposed_share": 0.735, "depth_ns": 8973, "element_ns": 0}
  },
  "overheads": {
    "step_ns": 360600,
    "sequence_ns": 6375,
    "prefill_ns": 6644000,
    "eager_launch_ns": 22800,
    "older_host_stretch": 1.205,
    "request_ns": 9247000,
    "request_token_ns": 2672,
    "polling_ns": 8140000,
    "composite_ns": 20480,
    "launch_stretch": 0.9164,
    "link_stretch": 1.23,
    "compute_stretch": 1,
    "recent_stretch": 1.731,
    "routing_skew": 1.473
  },
  "expected_error": {
    "tpot": 0.126,
    "ttft": 0.208
  }
}
' AS BLOB)),
(9,1914879738,X'28b52ffd0458cd0100b4026172726976616c5f732c696e7075745f746f6b656e732c6f75747072656669780a302e302c31302c322c30040036a9c13d025c31e239061987d906');

INSERT INTO input VALUES
(1,'config.json',1),
(1,'device.json',2),
(1,'trace.csv.zst',3),
(2,'config.json',4),
(2,'device.json',5),
(3,'device.json',6),
(4,'device.json',7),
(5,'device.json',7),
(6,'device.json',6),
(7,'config.json',1),
(7,'device.json',5),
(8,'config.json',1),
(8,'device.json',5),
(9,'device.json',7),
(10,'device.json',7),
(11,'device.json',7),
(12,'device.json',7),
(13,'config.json',1),
(13,'device.json',2),
(14,'config.json',1),
(14,'device.json',8),
(14,'trace.csv.zst',9);

INSERT INTO comparison VALUES
(1,14,'comparison-0b434fd0af7925e9d49f8a4b4014cb80','2026-12-25T17:35:01Z','0.1.0','tiny in bf16 on l4, vLLM 0.35.0','server.log and result.json'),
(2,NULL,'comparison-8011c7d57d09bbe26d989f0e9b524ab7','2026-12-25T17:35:01Z','0.1.0','tiny in bf16 on l4, vLLM 0.35.0','server.log');

INSERT INTO compared VALUES
(1,0,'weights_bytes','weights','bytes',17893514.24,10737418.24,0.6664633750915525,41.059999998658895,0,''),
(1,1,'cache_bytes','KV cache','bytes',21828173660.464,20401094656.0,0.06995109961142669,0.02161052631508363,1,'the activation peak or the memory outside torch differs; VLLM_LOGGING_LEVEL=DEBUG logs both'),
(1,2,'completed','requests completed','count',2.0,2.0,0.0,0.0,0,''),
(1,3,'tpot_ms_mean','mean TPOT','ms',0.497349,4.0,-0.87566275,0.15,1,'the server''s steps are far slower: it may run without CUDA graphs (--enforce-eager), share the GPU, or lack CPU'),
(1,4,'ttft_ms_mean','mean TTFT','ms',17.780924,20.0,-0.11095380000000006,0.3,0,''),
(2,0,'weights_bytes','weights','bytes',17893514.24,10737418.24,0.6664633750915525,41.059999998658895,0,''),
(2,1,'cache_bytes','KV cache','bytes',21828173660.464,20401094656.0,0.06995109961142669,0.02161052631508363,1,'the activation peak or the memory outside torch differs; VLLM_LOGGING_LEVEL=DEBUG logs both');

INSERT INTO infeasible VALUES
('point-94313e0c126afd12','2026-12-25T17:35:01Z','0.1.0','{"workload": "tiny.json", "device": "l4", "tp": "3", "requests": "2", "input-tokens": "8", "output-tokens": "2"}','--tp 3 does not divide the 2 attention heads');
COMMIT;
