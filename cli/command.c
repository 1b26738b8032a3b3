/* What commands share. */
#include "cli/command.h"

#include <string.h>

#include "base/json_writer.h"
#include "base/number.h"

bool is_a_file(const char *path)
{
    return path && strcmp(path, "-") != 0 && strcmp(path, "/dev/stdout") != 0;
}

void print_written(const ll_options *options, const char *path, const char *things, uint64_t count)
{
    if (!options->json) {
        printf("Wrote %s %.*s to %s.\n", ll_show_count(count).text, (int)strlen(things) - (count == 1),
               things, path);
        return;
    }
    ll_json_writer json = {.stream = stdout};
    ll_json_begin_object(&json, NULL);
    ll_json_put(&json, "out", ll_text(path));
    ll_json_put(&json, things, ll_whole(count));
    ll_json_end(&json);
}

void print_correction(const ll_memory_plan *plan)
{
    const ll_correction *correction = &plan->device.correction;
    if (plan->correction)
        printf("Corrected by %s.\n", plan->correction);
    else if (correction->source[0])
        printf("Not corrected: the device's correction is for %s.\n", correction->deployment);
}

void warn_of_budget(const ll_memory_plan *plan)
{
    if (plan->budget_bytes > plan->device.memory_bytes)
        fprintf(stderr, "loadline: the budget of %s is more than the %s that %s has\n",
                ll_show_bytes(plan->budget_bytes).text, ll_show_bytes(plan->device.memory_bytes).text,
                plan->device.name);
}
