/* loadline run: was the prediction right? */
#include <math.h>
#include <string.h>

#include "api/replay/gpu_run.h"
#include "cli/print/replay.h"
#include "cli/print/streaming.h"
#include "cli/print/table.h"
#include "cli/print/terminal.h"

static void add_time(table *t, const char *name, double predicted_ms, double measured_ms, const char *allowed)
{
    table_add(t, "%s\t%s\t%s\t%s\t%s", name, ms_cell(predicted_ms).text, ms_cell(measured_ms).text,
              percent_cell(predicted_ms / measured_ms - 1).text, allowed);
}

static ll_status print_comparison(const ll_results *results, ll_error *error)
{
    const ll_options *options = results->scenario.options;
    const ll_summary *predicted = &results->predicted.summary;
    const ll_summary *measured = &results->measured.summary;
    table t = {.layout = "lrrrr"};
    table_heading(&t, "\tpredicted\tmeasured\terror\tallowed");
    table_add(&t, "memory\t%s\t%s\t%s\t%g%%", bytes_cell(results->predicted.device_bytes).text,
              bytes_cell(results->measured.device_bytes).text,
              percent_cell(results->relative_error.device_bytes).text, 100 * options->memory_tolerance);
    char allowed[32];
    snprintf(allowed, sizeof allowed, "%g%%", 100 * options->time_tolerance);
    add_time(&t, "busy time", predicted->busy_ms, measured->busy_ms, allowed);
    add_time(&t, "mean TTFT", predicted->ttft_ms.mean, measured->ttft_ms.mean, "");
    add_time(&t, "mean TPOT", predicted->tpot_ms.mean, measured->tpot_ms.mean, "");
    table_add(&t, "dispatches\t%s\t%s", ll_show_count(predicted->dispatches).text,
              ll_show_count(measured->dispatches).text);
    return table_print(&t, error);
}

static void print_verdict(const ll_results *results)
{
    bool confirmed = strcmp(results->verdict, "confirmed") == 0;
    print_coloured(confirmed ? GREEN : RED,
                   confirmed ? "The prediction is confirmed.\n" : "The prediction is refuted.\n");
    if (fabs(results->relative_error.duration_ms) > results->scenario.options->time_tolerance)
        printf(
            "Priced as they were really batched, the steps come to %s. If the machine is busier or quieter\n"
            "than when it was calibrated, run loadline calibrate.\n",
            ms_cell(results->repriced_ms).text);
}

static ll_status print(const ll_results *results, ll_error *error)
{
    const ll_memory_plan *plan = &results->plan;
    printf("%s in %s, with %s weights, on %s (%s kernels, %s)\n", plan->target.model, plan->target.quant,
           plan->workload->checkpoint.count ? "its checkpoint's" : "seeded", plan->device.name,
           results->machine.kernels, counted_units(results->machine.processor).text);
    if (ll_settings_gpus(&plan->settings) > 1)
        printf("This ran the shard of one rank out of %u. Its collectives are priced, in both columns.\n",
               ll_settings_gpus(&plan->settings));
    if (ll_ran_out_of_memory(results)) {
        print_verdict(results);
        return LL_OK;
    }
    if (results->generated) {
        printf("Greedy tokens after the %u given: ", results->scenario.token_count);
        for (uint32_t i = 0; i < results->generated_count; i++)
            printf("%u%c", results->generated[i], i + 1 < results->generated_count ? ',' : '\n');
        return LL_OK;
    }
    print_requests(results, &results->measured.summary);
    if (results->machine.emulated)
        return LL_OK;
    putchar('\n');
    LL_TRY(print_comparison(results, error));
    putchar('\n');
    LL_TRY(print_dense_passes(results, error));
    print_verdict(results);
    return LL_OK;
}

static ll_status run(const ll_options *options, ll_error *error)
{
    if (options->logits && !is_a_file(options->logits))
        return LL_REFUSE(error, "--logits needs a file, since standard output takes the result");
    return replay_and_print(options, ll_run, print, error);
}

const command run_command = {
    .name = "run",
    .operand = "workload",
    .use = LL_FOR_RUN,
    .summary = "predict a run, execute it, and compare the two",
    .examples = "run smollm2-135m --requests 8 --concurrency 4 --input-tokens 128 --output-tokens 32\n"
                "run qwen2.5-0.5b --trace requests.csv --limit 20\n"
                "run ./my-checkpoint --tokens 464,3290,318 --output-tokens 20 --logits logits.f32",
    .notes = "It takes traffic as sim does, and runs on this machine's first GPU, or else on its CPU. A "
             "model without a checkpoint gets seeded weights. The first run calibrates the machine. It "
             "exits 1 if the prediction is refuted.",
    .run = run,
};
