/* The store, through simulations. */
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sim/store/query.h"
#include "tests/support/calls.h"
#include "tests/support/test.h"
#include "tests/support/tiny_model.h"

#define SMALL "workload=gpt2 device=l4 requests=3 input-tokens=10 output-tokens=4 concurrency=1"

static ll_status simulate(const char *options)
{
    ll_results *results = NULL;
    ll_status status = test_simulate(&results, "%s", options);
    ll_results_destroy(results);
    return status;
}

static void the_views_hold_what_was_asked_for(void)
{
    REQUIRE_OK(simulate(SMALL " record=summary"));
    REQUIRE_OK(simulate(SMALL));
    REQUIRE_OK(simulate(SMALL " record=dispatches policy=sparse"));
    const char *db = "loadline.db";
    CHECK_TEXT(test_sql(db, "PRAGMA user_version"), "1");
    CHECK_TEXT(test_sql(db, "PRAGMA journal_mode"), "wal");
    CHECK_TEXT(
        test_sql(db, "SELECT status, arch, model, quant, device, engine, completed, output_tokens FROM runs"),
        "simulated|sm_89|gpt2|f32|l4|native|3|12");
    CHECK_TEXT(
        test_sql(db, "SELECT count(*), count(DISTINCT ttft_ms_p99), count(DISTINCT duration_ms) FROM runs"),
        "3|2|2");
    CHECK_TEXT(test_sql(db, "SELECT sum(stored) FROM node_memory WHERE run_id = 1"), "497759232");
    CHECK_TEXT(test_sql(db, "SELECT min(run_id), count(*), min(status) FROM requests"), "2|6|completed");
    CHECK_TEXT(test_sql(db, "SELECT min(run_id), count(*), count(measured_ns), sum(tokens) FROM dispatches"),
               "3|12|0|39");
    CHECK_TEXT(
        test_sql(db, "SELECT seq, queue_len, graph_node_count, graph_edge_count, topology FROM dispatches"),
        "0|12|12|120|sparse");
    CHECK_TEXT(
        test_sql(
            db,
            "SELECT sum(predicted_ns) / 1e6 = (SELECT duration_ms FROM runs WHERE run_id = 3) FROM dispatches"),
        "1");
}

static void a_run_is_repeated_after_its_files_have_gone(void)
{
    tiny_checkpoint("mistral", "model");
    test_write("gpu.json", "{\"base\": \"t4\", \"name\": \"it's; DROP TABLE run\"}");
    test_write("trace.csv",
               "arrival_s,input_tokens,output_tokens\n0,20,5\n0.0001,30,9\n0.0002,500,1\n9,1,1\n");
    REQUIRE_OK(simulate("workload=model device=gpu.json trace=trace.csv limit=3 speedup=2 db=repeat.db"));
    CHECK(unlink("gpu.json") == 0 && unlink("trace.csv") == 0 && rename("model", "moved") == 0);
    REQUIRE_OK(simulate("repeat=1 db=repeat.db"));
    CHECK_TEXT(
        test_sql(
            "repeat.db",
            "SELECT count(*), device, quant, rejected FROM runs GROUP BY device, quant, rejected, duration_ms, "
            "predicted_device_bytes, options"),
        "2|it's; DROP TABLE run|bf16|1");
    CHECK_TEXT(test_sql("repeat.db", "SELECT count(*) FROM content"), "3");
    REQUIRE_OK(simulate("repeat=2 device=b200-sxm concurrency=1 db=repeat.db"));
    CHECK_TEXT(test_sql("repeat.db", "SELECT device, requests FROM runs WHERE run_id = 3"), "b200-sxm|3");
    CHECK_FAILS(simulate("repeat=1 limit=4 db=repeat.db"), LL_BAD_INPUT, "--limit needs --trace again");
    CHECK_FAILS(simulate("repeat=9 db=repeat.db"), LL_BAD_INPUT, "has no run 9");
}

static void check_refused_untouched(const char *path, const char *message)
{
    size_t size = 0;
    size_t size_after = 0;
    char options[256] = "";
    ll_append(options, sizeof options, SMALL " db=%s", path);
    char *before = test_read(path, &size);
    CHECK_FAILS(simulate(options), LL_BAD_INPUT, message);
    char *after = test_read(path, &size_after);
    CHECK(size == size_after && memcmp(before, after, size) == 0);
    free(before);
    free(after);
}

static void what_is_not_this_versions_store_is_left_alone(void)
{
    check_refused_untouched(test_write("notes.txt", "These are somebody's notes, and no database at all.\n"),
                            "not a loadline store");
    test_sql("other.db", "CREATE TABLE theirs (x)");
    check_refused_untouched("other.db", "not a loadline store");
    REQUIRE_OK(simulate(SMALL " db=newer.db"));
    test_sql("newer.db", "PRAGMA user_version = 99");
    check_refused_untouched("newer.db", "has version 99");
}

static void a_read_only_store_is_read_and_not_written(void)
{
    enum {
        NOBODY = 65534
    };
    const char *path = "file:a?b#%41.db";
    REQUIRE_OK(simulate(SMALL " db=file:a?b#%41.db"));
    CHECK(chmod(path, 0444) == 0 && chmod(".", 0555) == 0);
    bool was_root = geteuid() == 0 && seteuid(NOBODY) == 0;
    ll_store *store = NULL;
    ll_query query = {0};
    CHECK(ll_store_open(path, LL_STORE_READ, &store, &test_error) == LL_OK &&
          ll_query_open(store, LL_VIEW_RUNS, 1, &query, &test_error) == LL_OK &&
          ll_query_get(&query, "completed").whole == 3);
    ll_query_close(&query);
    ll_store_close(store);
    CHECK_FAILS(simulate(SMALL " db=file:a?b#%41.db"), LL_ENVIRONMENT, "read-only");
    CHECK((!was_root || seteuid(0) == 0) && chmod(".", 0700) == 0);
}

static void a_save_that_fails_leaves_no_part_of_its_run(void)
{
    REQUIRE_OK(simulate(SMALL " db=failing.db"));
    test_sql(
        "failing.db",
        "CREATE TRIGGER full BEFORE INSERT ON request WHEN new.seq = 2 BEGIN SELECT raise(FAIL, 'no room'); END");
    CHECK_FAILS(simulate(SMALL " db=failing.db"), LL_ENVIRONMENT, "no room");
    CHECK_TEXT(
        test_sql("failing.db",
                 "SELECT max(run_id) FROM (SELECT run_id FROM runs UNION SELECT run_id FROM node_memory "
                 "UNION SELECT run_id FROM requests)"),
        "1");
}

const test_case tests[] = {
    TEST(the_views_hold_what_was_asked_for),
    TEST(a_run_is_repeated_after_its_files_have_gone),
    TEST(what_is_not_this_versions_store_is_left_alone),
    TEST(a_read_only_store_is_read_and_not_written),
    TEST(a_save_that_fails_leaves_no_part_of_its_run),
    END_OF_TESTS,
};
