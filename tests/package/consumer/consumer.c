/* The program's three main commands over the public API: consumer plan|sim|run WORKLOAD [--NAME VALUE]... */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <loadline/loadline.h>

static ll_status answer(const char *command, const ll_options *options, char **json, ll_error *error)
{
    ll_plan *plan = NULL;
    ll_results *results = NULL;
    ll_status status = strcmp(command, "plan") == 0  ? ll_plan_create(options, &plan, error)
                       : strcmp(command, "sim") == 0 ? ll_simulate(options, &results, error)
                                                     : ll_run(options, &results, error);
    if (status == LL_OK)
        status = plan ? ll_plan_json(plan, json, error) : ll_results_json(results, json, error);
    ll_plan_destroy(plan);
    ll_results_destroy(results);
    return status;
}

int main(int argc, char **argv)
{
    if (argc < 3)
        return LL_BAD_INPUT;
    ll_error error;
    ll_options *options = NULL;
    char *json = NULL;
    ll_status status = ll_options_create(&options, &error);
    if (status == LL_OK)
        status = ll_options_set(options, "workload", argv[2], &error);
    for (int i = 3; status == LL_OK && i + 1 < argc; i += 2)
        status = ll_options_set(options, argv[i] + strlen("--"), argv[i + 1], &error);
    if (status == LL_OK)
        status = answer(argv[1], options, &json, &error);
    puts(status == LL_OK ? json : error.message);
    free(json);
    ll_options_destroy(options);
    return (int)status;
}
