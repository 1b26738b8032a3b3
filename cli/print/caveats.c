/* Printing caveats. */
#include "cli/print/caveats.h"

#include <math.h>
#include <stdio.h>

#include "base/number.h"

void print_correction(const ll_memory_plan *plan)
{
    const ll_correction *correction = &plan->device.correction;
    if (plan->correction)
        printf("Corrected by %s.\n", plan->correction);
    else if (correction->source[0])
        printf("Not corrected: the device's correction is for %s.\n", correction->deployment);
}

void print_expected_error(const ll_device *device)
{
    const ll_expected_error *expected = &device->expected_error;
    if (ll_same_name(device->engine, "native") && !isnan(expected->tpot))
        printf(
            "The calibration misses its own microbenchmarks by %.0f%%; loadline run checks a prediction.\n",
            100 * expected->tpot);
    else if (isnan(expected->tpot) || isnan(expected->ttft))
        puts(
            "The error is unknown: the native engine was not measured here. --engine vllm predicts a real server.");
    else
        printf(
            "Expect mean TPOT to be off by %.0f%% and TTFT by %.0f%%, as on benchmarks that the fit never saw.\n",
            100 * expected->tpot, 100 * expected->ttft);
    if (device->scaled_from[0])
        printf("This device was not measured: its kernels are %s's, scaled by the data sheets.\n",
               device->scaled_from);
}

void warn_of_budget(const ll_memory_plan *plan)
{
    if (plan->budget_bytes > plan->device.memory_bytes)
        fprintf(stderr, "loadline: the budget of %s is more than the %s that %s has\n",
                ll_show_bytes(plan->budget_bytes).text, ll_show_bytes(plan->device.memory_bytes).text,
                plan->device.name);
}
