/* The program as a script sees it: its output, its messages and its exit status. */
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/array.h"
#include "base/json.h"
#include "tests/support/calls.h"
#include "tests/support/test.h"
#include "tests/support/tiny_model.h"

#define TRAFFIC " --requests 4 --input-tokens 20 --output-tokens 3"

/* Standard input is the file `in`, and standard error the file `err`. */
static pid_t start(const char *line, const char *out)
{
    char copy[512];
    char *words[32] = {PROGRAM};
    ll_copy(copy, sizeof copy, line);
    char *rest = copy;
    for (size_t i = 1; rest && i + 1 < LL_COUNT(words); i++)
        words[i] = strsep(&rest, " ");
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "in", O_RDONLY | O_CREAT, 0600);
    posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, out, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    posix_spawn_file_actions_addopen(&files, STDERR_FILENO, "err", O_WRONLY | O_CREAT | O_TRUNC, 0600);
    pid_t child = 0;
    int failure = posix_spawn(&child, PROGRAM, &files, NULL, words, environ);
    posix_spawn_file_actions_destroy(&files);
    REQUIRE(failure == 0);
    return child;
}

static int finish(pid_t child)
{
    int status = 0;
    CHECK(waitpid(child, &status, 0) == child);
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

static void check_file(const char *path, const char *part)
{
    char *text = test_read(path, NULL);
    CHECK_CONTAINS(text, part);
    free(text);
}

static void check_command(const char *line, int status, const char *part)
{
    CHECK_EQUAL(finish(start(line, "out")), status);
    check_file(status < 2 ? "out" : "err", part);
}

/* 14.96 GiB of weights are 51 of the 80 columns of 23.52 GiB. */
static void a_plan_is_charted_and_its_questions_answered(void)
{
    setenv("LC_ALL", "C", 1);
    check_command("plan llama-3.1-8b --device rtx-4090 --engine vllm@0.19 --max-model-len 8K", 0,
                  "\n  ###################################################==");
    check_file("out", "Available KV cache memory");
    check_file("out", "\n  vllm serve meta-llama/Llama-3.1-8B --max-model-len 8192");
    check_command("plan llama-3.1-8b --device rtx-4090", 1, "xxx\n");
    check_command("plan llama-3.1-8b --device rtx-4090 --find context,gpus", 0, "--tp 1 does not fit");
    check_command("plan llama-3.1-70b --device rtx-4090 --find context --json", 1,
                  "\"context\": {\"value\": null");
    check_command("plan gpt2 --find contxt", 2, "context");
    check_command("plan qwen3-8b --device l4 --pp 2 --tp 2", 0, "tp 2 x pp 2 x dp 1; the fullest stage");
}

static void a_newcomers_commands_do_what_they_say(void)
{
    check_command("--help", 0, "trace convert");
    check_command("sim --help", 0, "--concurrency N");
    check_command("models", 0, "8,030,261,248");
    check_command("devices", 0, "79.19 GiB");
    check_command("plan llama-3.1-8b --device=h100-sxm --max_model_len 8K --dot graph.dot", 0,
                  "Alive at the peak of the mixed run");
    check_file("graph.dot", "n3 -> n4 [label=\" 24.00 MiB\"]");
    check_command("plan llama-3.1-70b --device h100-sxm", 1, "or with --tp 4");
    check_command("trace make --rate 5 --out made.jsonl.gz" TRAFFIC, 0, "Wrote 4 requests");
    check_command("trace convert made.jsonl.gz --limit 3 --out in", 0, "Wrote 3 requests");
    check_command("trace info - --json", 0, "\"input_tokens\": 60");
    check_command("sim gpt2 --device l4 --trace -", 0, "3 of 3 requests completed");
    check_command("runs", 0, "simulated");
    check_command("runs 1", 0, "loadline sim --repeat 1");
    check_command("export 1 --view requests", 0, "\n1,0,completed,0,20,3,0,");
    check_command("export 1 --inputs saved", 0, "Wrote 4 files");
    check_command("sim saved --device saved/device.json --trace saved/trace.csv.zst", 0, "Stored as run 2");
    CHECK_TEXT(test_sql("loadline.db", "SELECT count(DISTINCT duration_ms) FROM runs"), "1");
}

static void json_is_one_object_whatever_the_answer(void)
{
    static const struct {
        const char *line;
        int status;
        const char *key;
    } cases[] = {
        {"plan gpt2 --device t4 --json", 0, "nodes"},
        {"plan llama-3.1-405b --device t4 --json", 1, "fits_with"},
        {"sim gpt2 --device t4 --db json.db --json" TRAFFIC, 0, "results"},
        {"sim llama-3.1-405b --device t4 --json" TRAFFIC, 1, "cause"},
        {"run small.json --tokens 1,2 --db json.db --json", 0, "results"},
        {"runs --db json.db --json", 0, "runs"},
        {"export --view node_memory --db json.db --json", 0, "node_memory"},
        {"devices --json", 0, "devices"},
        {"models --json", 0, "models"},
    };
    test_config("");
    for (size_t i = 0; i < LL_COUNT(cases); i++) {
        CHECK_EQUAL(finish(start(cases[i].line, "out")), cases[i].status);
        size_t size = 0;
        char *text = test_read("out", &size);
        json_object *object = NULL;
        CHECK_EQUAL(ll_json_parse(text, size, cases[i].line, 1, &object, &test_error), LL_OK);
        CHECK(ll_json_member(object, cases[i].key) != NULL);
        json_object_put(object);
        free(text);
    }
}

static void mistakes_exit_2_and_a_failing_machine_3(void)
{
    test_write("bad.csv", "TIMESTAMP,ContextTokens,GeneratedTokens\n2023-11-16 18:15:46,12O4,1\n");
    check_command("plna gpt2", 2, "did you mean plan?");
    check_command("plan gtp2", 2, "did you mean gpt2?");
    check_command("plan gpt2 --device h100", 2, "did you mean h100-pcie or h100-sxm or h100-nvl?");
    check_command("plan gpt2 --device", 2, "--device needs a value");
    check_command("plan gpt2 --rate 3", 2, "plan does not take --rate, which is for sim, run, size,");
    check_command("size gpt2 --concurrency 3", 2, "size does not take --concurrency");
    check_command("plan gpt2 --quantization fp8", 2, "did you mean --weights?");
    check_command("plan gpt2 --gpu l4", 2, "did you mean --device?");
    check_command("plan -- --help", 2, "unknown model or path \"--help\"");
    check_command("plan gpt2 --engine vlm", 2, "did you mean vllm?");
    check_command("plan gpt2 l4", 2, "\"l4\"");
    check_command("sim gpt2 --device l4 --trace bad.csv", 2, "bad.csv:2: ContextTokens is \"12O4\"");
    check_command("runs --db absent.db", 2, "there is no store at absent.db");
    check_command("run gpt2 --device cuda:999" TRAFFIC, 3, "cuda:999: ");
    CHECK_EQUAL(finish(start("plan gpt2 --device l4 --json", "/dev/full")), 3);
    check_file("err", "No space left");
}

static void a_name_stays_text_in_a_spreadsheet(void)
{
    test_write("formula.json", "{\"base\": \"l4\", \"name\": \"=1+\\\"2\\\",3\"}");
    check_command("sim gpt2 --device formula.json --db names.db" TRAFFIC, 0, "simulated");
    check_command("export --db names.db", 0, ",\"'=1+\"\"2\"\",3\",");
    check_command("export --db names.db --out ./names.db", 2, "would replace the store");
}

static void an_output_never_replaces_an_input(void)
{
    tiny_checkpoint("llama", "kept");
    check_command("plan kept --dot ./kept/config.json", 2, "would replace the model's config");
    check_command("run kept --tokens 1 --logits kept/model.safetensors", 2,
                  "would replace the model's weights");
    check_command("run kept --tokens 1 --db new.db --logits ./new.db", 2, "would replace the store");
    check_command("run kept --tokens 1 --db new.db --logits absent/logits", 2, "cannot write absent/logits");
    CHECK(!ll_path_exists("new.db"));
}

static void a_killed_run_leaves_its_prediction_and_a_whole_store(void)
{
    test_config("");
    test_write("cpu.json",
               "{\"sm\": 0, \"memory_bytes\": 1e9, \"f32_flops\": 1e9, \"memory_bytes_per_s\": 1e9}");
    check_command("sim gpt2 --device l4 --db killed.db" TRAFFIC, 0, "Stored as run 1");
    pid_t child = start(
        "run small.json --device cpu.json --db killed.db --requests 2000 --input-tokens 500 --output-tokens 500",
        "out");
    while (strcmp(test_sql("killed.db", "SELECT count(*) FROM runs"), "2") != 0 &&
           waitpid(child, NULL, WNOHANG) == 0)
        usleep(2000);
    CHECK(kill(child, SIGKILL) == 0 && finish(child) == -1);
    CHECK_TEXT(test_sql("killed.db", "PRAGMA integrity_check"), "ok");
    CHECK_TEXT(
        test_sql(
            "killed.db",
            "SELECT status, predicted_busy_ms > 0, measured_busy_ms, completed FROM runs WHERE run_id = 2"),
        "unfinished|1||");
    check_command("sim --repeat 1 --db killed.db", 0, "Stored as run 3");
}

static void processes_that_start_together_share_a_new_store(void)
{
    pid_t children[6];
    for (size_t i = 0; i < LL_COUNT(children); i++)
        children[i] = start("sim gpt2 --device l4 --db together.db" TRAFFIC, "out");
    for (size_t i = 0; i < LL_COUNT(children); i++)
        CHECK_EQUAL(finish(children[i]), 0);
    CHECK_TEXT(test_sql("together.db", "SELECT count(DISTINCT run_id), count(*) FROM requests"), "6|24");
}

#define BUFFERS "id,lower,upper,size"

static void pack_writes_checks_and_draws_a_packing(void)
{
    test_write("in",
               "Buffer_ID;start;end;size;note\r\n\"a,<b>\";0;1;100;x\r\n=b;1;2;50;\r\nc;2;3;120;\"y;z\"\r\n");
    check_command("pack - --out placed.csv --svg placed.svg", 0, "proven optimal");
    check_file("placed.csv", BUFFERS ",note,offset\n\"a,<b>\",0,2,100,x,");
    check_file("placed.csv", "\n=b,1,3,50,,");
    check_file("placed.svg", "<title>a,&#60;b&#62;: 100 B");
    check_command("pack placed.csv --check --json", 0, "\"arena_bytes\": 170");
    check_command("pack placed.csv --check --capacity 169", 1, "exceeds the capacity");
    check_command("pack placed.csv --check --align 64", 1, "is not aligned");
    check_command("pack - --align 64 --json", 0, "\"arena_bytes\": 178");
    check_command("pack - --capacity 169", 1,
                  "proven that no packing fits 169 bytes, since 170 are alive at time 2");
    check_command("pack - --capacity 177 --align 64", 1, "proven that no packing fits 177 bytes");
    test_write("in", BUFFERS ",offset\na,0,2,10,0\nb,1,3,10,9\n");
    check_command("pack - --check", 1,
                  "\"b\" (line 3, bytes 9 to 19) overlaps \"a\" (line 2, bytes 0 to 10) at time 1");
    /* The first answer stacks b, c and d. */
    test_write("in", BUFFERS "\na,0,5,1\nb,4,8,1\nc,7,10,1\nd,9,14,1\n");
    check_command("pack - --capacity 2 --timeout 0", 1, "the time ran out");
    check_command("pack - --capacity 2", 0, "proven optimal");
}

static void pack_refuses_a_bad_row_by_its_line(void)
{
    static const struct {
        const char *text, *message;
    } cases[] = {
        {BUFFERS "\na,0,1,1\n\na,1,2,1\n", "bad.csv:4: the id \"a\" is a duplicate of the one on line 2"},
        {BUFFERS "\na,3,3,1\n", "bad.csv:2: the lifetime is empty"},
        {BUFFERS "\na,0,2,9223372036854775807\nb,1,2,1\n", "bad.csv:3: the sum of the sizes overflows"},
        {BUFFERS "\na,0,2,-4\n", "bad.csv:2: size is \"-4\""},
        {BUFFERS ",gaps\na,0,9,4,2-3\n", "bad.csv:2: gaps are not supported"},
        {BUFFERS ",offset\na,0,9,4,\nb,0,9,4,8\n", "bad.csv:3: only some buffers have an offset"},
        {BUFFERS "\na,0,1,4\nb,1,2,5\nTotal,1,3,9\n", "bad.csv:4: this row holds totals"},
        {"id,lower,size\na,0,4\n", "bad.csv:1: the header lacks upper"},
    };
    for (size_t i = 0; i < LL_COUNT(cases); i++) {
        test_write("bad.csv", cases[i].text);
        check_command("pack bad.csv", 2, cases[i].message);
    }
    check_command("pack bad.csv --svg bad.csv", 2, "would replace");
}

static void plan_takes_an_operator_graph(void)
{
    test_write("ops.json",
               "{\"nodes\": [{\"name\": \"a\", \"bytes\": \"1GiB\"}, {\"name\": \"b\", \"bytes\": \"2GiB\"},"
               "{\"name\": \"c\", \"bytes\": 1, \"inputs\": [\"b\"]}]}");
    check_command("plan ops.json --device l4 --budget 2.9GiB", 0,
                  "Alive at the peak of the forward run, in c");
    check_command("plan ops.json --device l4 --json", 0, "\"order\": [1, 2, 0]");
    check_command("plan ops.json --device l4 --budget 2.9GiB --keep-order", 1, "does not fit");
    check_command("plan ops.json --tp 2", 2, "--tp has no effect on an operator graph");
    check_command("sim ops.json", 2, "only plan takes");
}

static json_object *parse_between(const char *path, const char *before, const char *after)
{
    char *text = test_read(path, NULL);
    char *start = strstr(text, before);
    char *end = start && *after ? strstr(start, after) : text + strlen(text);
    json_object *object = NULL;
    REQUIRE(start && end);
    start += strlen(before);
    *end = '\0';
    REQUIRE_OK(ll_json_parse(start, strlen(start), path, 1, &object, &test_error));
    free(text);
    return object;
}

static json_object *at(json_object *object, const char *pointer)
{
    json_object *found = NULL;
    REQUIRE(json_pointer_get(object, pointer, &found) == 0);
    return found;
}

static void a_report_counts_every_request_and_does_not_grow_with_them(void)
{
    size_t size = 0;
    check_command("sim gpt2 --device l4 --requests 30000 --rate 300 --input-tokens 90 --output-tokens 9 "
                  "--range-ratio 0.3 --db many.db",
                  0, "run 1");
    check_command("report --db many.db --title </script><b>", 0, "Wrote 1 run to report.html");
    free(test_read("report.html", &size));
    CHECK(size < 100000);
    json_object *data = parse_between("report.html", "application/json\">", "</script>");
    CHECK_TEXT(json_object_get_string(at(data, "/title")), "</script><b>");
    json_object *bins = at(data, "/details/0/ttft_ms/bins");
    int64_t counted = 0;
    for (size_t i = 0; i < json_object_array_length(bins); i++)
        counted += json_object_get_int64(at(json_object_array_get_idx(bins, i), "/1"));
    CHECK_EQUAL(counted, 30000);
    CHECK_NEAR(json_object_get_double(at(data, "/details/0/ttft_ms/p99")),
               strtod(test_sql("many.db", "SELECT ttft_ms_p99 FROM runs"), NULL), 1e-3);
    json_object_put(data);
    check_command("report 1-2 --db many.db", 2, "has no run 2");
    check_command("report out.html --db many.db", 2, "a file goes after --out");
    check_command("report --db many.db --out many.db", 2, "would replace the store");
}

/* Two replicas of two stages, so that dispatches overlap as well as requests. */
static void a_timeline_has_every_request_and_no_slices_that_cross(void)
{
    check_command("sim gpt2 --device l4 --requests 50 --rate 900 --input-tokens 90 --output-tokens 9 --pp 2 "
                  "--replicas 2 --record dispatches --db line.db",
                  0, "run 1");
    check_command("export 1 --db line.db --perfetto line.json", 0, "events to line.json");
    json_object *trace = parse_between("line.json", "", "");
    json_object *events = at(trace, "/traceEvents");
    double free_us[5][64] = {{0}};
    uint64_t slices[5] = {0};
    for (size_t i = 0; i < json_object_array_length(events); i++) {
        json_object *event = json_object_array_get_idx(events, i);
        if (!ll_json_member(event, "dur"))
            continue;
        int process = json_object_get_int(at(event, "/pid"));
        int lane = json_object_get_int(at(event, "/tid")) & 0xffff;
        double start_us = json_object_get_double(at(event, "/ts"));
        REQUIRE(process < 5 && lane < 64);
        CHECK(start_us > free_us[process][lane] - 1e-4);
        free_us[process][lane] = start_us + json_object_get_double(at(event, "/dur"));
        slices[process] += strcmp(json_object_get_string(at(event, "/name")), "queue") != 0;
    }
    CHECK_EQUAL(slices[2], 100);
    CHECK_EQUAL(slices[3] + slices[4],
                strtoull(test_sql("line.db", "SELECT dispatches FROM runs"), NULL, 10));
    json_object_put(trace);
    check_command("export --db line.db --perfetto line.json", 2, "takes one run");
    check_command("export 1 --db line.db --perfetto line.db", 2, "would replace the store");
}

static void compare_exits_1_beyond_its_tolerance(void)
{
    test_write("in", "Model loading took 14.99 GiB\nAvailable KV cache memory: 20 GiB\n");
    check_command("compare - --model llama-3.1-8b --device h100-sxm --db :memory:", 1,
                  "Likely causes\n  KV cache");
    check_command(
        "compare --memory-tolerance 0.9 - --model llama-3.1-8b --device h100-sxm --db :memory: --json", 0,
        "\"verdict\": \"within\"");
}

static void policies_are_compared_without_misleading(void)
{
    check_command("sim gpt2 --device l4 --policy hints,fused --explain --db :memory:" TRAFFIC, 0,
                  "The rules behind hints");
    check_command(
        "sim gpt2 --device l4 --policy dense,fused --requests 300 --rate 1e4 --input-tokens 900 --output-tokens 9 --db :memory:",
        0, "Overloaded under dense, fused");
    check_command("sim grid:9x9 --device l4 --policy best,sparse,fused --db :memory:", 0,
                  "Of the fixed topologies, fused is the fastest.");
    check_command("sim grid:3 --tune", 2, "trace make");
    check_command("trace make --tp 2" TRAFFIC, 2, "--tp has no effect on requests");
    check_command("trace make --concurrency 2" TRAFFIC, 2, "closed loop");
    test_write("in", "queue_len,resident_device_bytes,device_memory_budget_bytes\n5,10,5\n");
    check_command("sim --trace - --device l4 --policy all --db :memory:", 0, "No policy did the work.");
    test_write("in", "queue_len,device_memory_budget_bytes\n3000,50000\n");
    check_command("sim --trace - --device l4 --policy all --db :memory:", 0,
                  "Of those that refuse the fewest, the fastest is memory-constrained.");
}

const test_case tests[] = {
    TEST(a_report_counts_every_request_and_does_not_grow_with_them),
    TEST(a_timeline_has_every_request_and_no_slices_that_cross),
    TEST(compare_exits_1_beyond_its_tolerance),
    TEST(policies_are_compared_without_misleading),
    TEST(plan_takes_an_operator_graph),
    TEST(pack_writes_checks_and_draws_a_packing),
    TEST(pack_refuses_a_bad_row_by_its_line),
    TEST(a_newcomers_commands_do_what_they_say),
    TEST(a_plan_is_charted_and_its_questions_answered),
    TEST(json_is_one_object_whatever_the_answer),
    TEST(mistakes_exit_2_and_a_failing_machine_3),
    TEST(a_name_stays_text_in_a_spreadsheet),
    TEST(an_output_never_replaces_an_input),
    TEST(a_killed_run_leaves_its_prediction_and_a_whole_store),
    TEST(processes_that_start_together_share_a_new_store),
    END_OF_TESTS,
};
