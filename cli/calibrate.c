/* loadline calibrate: fits the cost model to microbenchmarks of the host. */
#include <math.h>

#include "api/devices.h"
#include "cli/command.h"
#include "cli/table.h"

static ll_status print(const ll_device *device, const ll_path *path, ll_error *error)
{
    printf("%s, %u thread%s: at best %.1f GB/s and %.0f GFLOP/s\n\n", device->name, device->processor.units,
           device->processor.units == 1 ? "" : "s", device->memory_bytes_per_s / 1e9,
           device->f32_flops / 1e9);
    table t = {.layout = "lrrrrr"};
    table_heading(&t, "kernels\tlaunch\tGB/s\tGFLOP/s\texposed\tfit error");
    for (size_t kind = 0; kind < LL_WORK_CLASS_COUNT; kind++) {
        const ll_efficiency *fit = &device->efficiencies[kind];
        if (!isnan(fit->error))
            table_add(&t, "%s\t%.1f us\t%.1f\t%.1f\t%.2f\t%.1f%%", ll_work_class_fields[kind].name,
                      fit->launch_ns / 1e3, fit->memory_share * device->memory_bytes_per_s / 1e9,
                      fit->compute_share * device->f32_flops / 1e9, fit->exposed_share, 100 * fit->error);
    }
    LL_TRY(table_print(&t, error));
    printf("\nSaved as %s.\n", path->text);
    return LL_OK;
}

static ll_status run(const ll_options *options, ll_error *error)
{
    ll_device device;
    ll_path path;
    LL_TRY(ll_calibrate(options, &device, &path, error));
    if (is_a_file(options->out))
        LL_TRY(ll_write_file(options->out, ll_device_write, &device, error));
    bool as_json = options->json || (options->out && !is_a_file(options->out));
    return as_json ? ll_device_write(&device, stdout, error) : print(&device, &path, error);
}

const command calibrate_command = {
    "calibrate",
    NULL,
    LL_FOR_CALIBRATE,
    "measure the host's kernels, and fit the cost model to them",
    "calibrate\n"
    "calibrate --threads 4 --out this-host.json",
    run,
};
