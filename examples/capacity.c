/* Plans a model on one GPU, and simulates ever more traffic on it until it is overloaded.
 *
 *     example_capacity [MODEL [DEVICE]]
 */
#include <inttypes.h>
#include <stdio.h>

#include <loadline/loadline.h>

static ll_status configure(ll_options *options, const char *model, const char *device, ll_error *error)
{
    const char *const settings[][2] = {
        {"workload", model},  {"device", device},       {"max-model-len", "8K"},  {"db", ":memory:"},
        {"requests", "2000"}, {"input-tokens", "1000"}, {"output-tokens", "200"},
    };
    ll_status status = LL_OK;
    for (size_t i = 0; status == LL_OK && i < sizeof settings / sizeof *settings; i++)
        status = ll_options_set(options, settings[i][0], settings[i][1], error);
    return status;
}

static ll_status show_plan(const ll_options *options, ll_error *error)
{
    ll_plan *plan = NULL;
    uint64_t tokens = 0;
    ll_status status = ll_plan_create(options, &plan, error);
    if (status == LL_OK)
        status = ll_plan_figure(plan, "kv_pool_tokens", &tokens, error);
    if (status == LL_OK)
        printf("%s, with a KV pool of %" PRIu64 " tokens\n", ll_plan_verdict(plan), tokens);
    ll_plan_destroy(plan);
    return status;
}

static ll_status try_rate(ll_options *options, unsigned rate, double *overloaded, ll_error *error)
{
    char text[16];
    snprintf(text, sizeof text, "%u", rate);
    ll_results *results = NULL;
    double ttft_ms = 0;
    ll_status status = ll_options_set(options, "rate", text, error);
    if (status == LL_OK)
        status = ll_simulate(options, &results, error);
    if (status == LL_OK)
        status = ll_results_figure(results, 0, "ttft_ms.p99", &ttft_ms, error);
    if (status == LL_OK)
        status = ll_results_figure(results, 0, "overloaded", overloaded, error);
    if (status == LL_OK)
        printf("%4u requests a second: p99 TTFT %8.1f ms%s\n", rate, ttft_ms,
               *overloaded > 0 ? ", overloaded" : "");
    ll_results_destroy(results);
    return status;
}

int main(int argc, char **argv)
{
    ll_error error;
    ll_options *options = NULL;
    double overloaded = 0;
    ll_status status = ll_options_create(&options, &error);
    if (status == LL_OK)
        status =
            configure(options, argc > 1 ? argv[1] : "llama-3.1-8b", argc > 2 ? argv[2] : "h100-sxm", &error);
    if (status == LL_OK)
        status = show_plan(options, &error);
    for (unsigned rate = 1; status == LL_OK && overloaded == 0 && rate <= 4096; rate *= 2)
        status = try_rate(options, rate, &overloaded, &error);
    if (status != LL_OK)
        fprintf(stderr, "%s\n", error.message);
    ll_options_destroy(options);
    return (int)status;
}
