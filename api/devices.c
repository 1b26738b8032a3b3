/* Devices by name: the catalog's, a file's, the host, and this machine's GPUs. */
#include "api/devices.h"

#include <string.h>
#include <strings.h>

#include "api/calibration/machine.h"
#include "api/calibration/traversals.h"
#include "base/clock.h"
#include "base/number.h"
#include "exec/microbench/transfer_bench.h"
#include "exec/streaming/spool.h"
#include "kernels/module.h"
#include "ops/gpu_set.h"
#include "planner/devices/catalog.h"

#define TRANSFERS_SHARE 0.15 /* of --calibration-seconds */

static bool is_host(const char *name)
{
    return ll_same_name(name, "host") || ll_same_name(name, "cpu");
}

static bool is_gpu(const char *name)
{
    return ll_same_name(name, "cuda") || strncasecmp(name, "cuda:", strlen("cuda:")) == 0;
}

/* In a device's own name, the hardware's follows the number. */
static ll_status read_ordinal(const char *name, uint32_t *ordinal, ll_error *error)
{
    char digits[16] = "";
    uint64_t number = 0;
    const char *colon = strchr(name, ':');
    if (colon && (!ll_append(digits, sizeof digits, "%.*s", (int)strcspn(colon + 1, " "), colon + 1) ||
                  !ll_parse_whole(digits, &number) || number > INT32_MAX))
        return LL_REFUSE(error, "--device %.40s: a GPU is cuda, or cuda:N with N counted from 0", name);
    *ordinal = (uint32_t)number;
    return LL_OK;
}

static ll_status open_named(const char *name, uint32_t threads, const char *kernels, ll_machine *machine,
                            ll_error *error)
{
    ll_backend_settings settings = {.threads = threads, .kernels = kernels};
    *machine = (ll_machine){0};
    if (!is_gpu(name))
        return ll_machine_open(&ll_cpu_backend, &settings, machine, error);
    if (threads)
        return LL_REFUSE(error, "--threads is for --device host");
    LL_TRY(read_ordinal(name, &settings.ordinal, error));
    const ll_backend *backend = NULL;
    ll_status status = ll_cuda_backend(&backend, error);
    if (status == LL_OK)
        status = ll_machine_open(backend, &settings, machine, error);
    return ll_error_within(status, error, "cuda:%u", settings.ordinal);
}

bool ll_device_is_own_gpu(const ll_options *options)
{
    return is_gpu(options->device);
}

ll_status ll_device_prefer_gpu(ll_options *options, ll_error *error)
{
    if (ll_options_given(options, "device") || options->threads || !ll_cuda_may_open())
        return LL_OK;
    ll_machine machine;
    bool opens = open_named("cuda", 0, options->kernels, &machine, NULL) == LL_OK;
    ll_machine_close(&machine);
    return opens ? ll_options_set(options, "device", "cuda:0", error) : LL_OK;
}

static ll_status recall(const ll_options *options, const char *kernels, ll_device *device, ll_error *error)
{
    ll_machine machine;
    ll_status status = open_named(options->device, options->threads, kernels, &machine, error);
    if (status == LL_OK)
        status = ll_calibration_recall(&machine, device, error);
    ll_machine_close(&machine);
    return status;
}

ll_status ll_device_resolve(const ll_options *options, ll_device *device, ll_error *error)
{
    const char *name = options->device;
    if (is_host(name) || is_gpu(name))
        return recall(options, options->kernels, device, error);
    if (options->threads || options->kernels)
        return LL_REFUSE(error, "--threads and --kernels are for --device host or cuda");
    if (ll_catalog_find(name, device, error) == LL_OK)
        return LL_OK;
    bool is_file = strchr(name, '/') || ll_ends_with(name, ".json") || ll_path_exists(name);
    return is_file ? ll_device_read(name, device, error) : LL_BAD_INPUT;
}

ll_status ll_device_specialize(const ll_options *options, const ll_kernel_target *target, ll_device *device,
                               ll_error *error)
{
    if (!is_gpu(options->device) || options->kernels)
        return LL_OK;
    const ll_gpu_set *set = NULL;
    LL_TRY(ll_gpu_set_find(ll_gpu_sets, target, &set, error));
    return strcmp(set->name, device->kernels) == 0 ? LL_OK : recall(options, set->name, device, error);
}

static ll_status recall_or_measure(const ll_options *options, const ll_machine *machine, ll_device *device,
                                   ll_error *error)
{
    LL_TRY(ll_calibration_recall(machine, device, error));
    if (device->calibrated || machine->info.emulated)
        return LL_OK;
    ll_frontier_rates frontier = device->frontier;
    ll_transfer_rates transfers = device->transfers;
    LL_TRY(ll_calibration_measure(options, machine, device, error));
    device->frontier = frontier;
    device->transfers = transfers;
    /* The run's own record keeps a copy, so a cache that cannot be written only costs time. */
    ll_path path;
    ll_calibration_save(machine, device, &path, NULL);
    return LL_OK;
}

static ll_status recall_or_measure_frontier(const ll_options *options, const ll_machine *machine,
                                            ll_device *device, ll_error *error)
{
    LL_TRY(ll_calibration_recall(machine, device, error));
    if (device->frontier.calibrated || machine->info.emulated)
        return LL_OK;
    LL_TRY(ll_frontier_calibrate(options, machine, device, error));
    ll_path path;
    ll_calibration_save(machine, device, &path, NULL);
    return LL_OK;
}

typedef ll_status calibrate_fn(const ll_options *options, const ll_machine *machine, ll_device *device,
                               ll_error *error);

static ll_status calibrate_if_local(const ll_options *options, calibrate_fn *calibrate, ll_device *device,
                                    ll_error *error)
{
    if (!is_host(options->device) && !is_gpu(options->device))
        return LL_OK;
    uint64_t memory_bytes = device->memory_bytes;
    const char *kernels = is_gpu(options->device) ? device->kernels : options->kernels;
    ll_machine machine;
    ll_status status = open_named(options->device, options->threads, kernels, &machine, error);
    if (status == LL_OK)
        status = calibrate(options, &machine, device, error);
    ll_machine_close(&machine);
    device->memory_bytes = memory_bytes;
    return status;
}

ll_status ll_calibrate_if_needed(const ll_options *options, ll_device *device, ll_error *error)
{
    return device->calibrated ? LL_OK : calibrate_if_local(options, recall_or_measure, device, error);
}

ll_status ll_calibrate_frontier_if_needed(const ll_options *options, ll_device *device, ll_error *error)
{
    return device->frontier.calibrated
               ? LL_OK
               : calibrate_if_local(options, recall_or_measure_frontier, device, error);
}

static ll_status measure_transfers(const ll_options *options, const ll_machine *machine, const char *file,
                                   ll_device *device, ll_error *error)
{
    double duration_ns = TRANSFERS_SHARE * options->calibration_seconds * (double)LL_NS_PER_S;
    return ll_bench_transfers(machine, file, (uint64_t)duration_ns, options->progress, &device->transfers,
                              error);
}

/* Only the spools' disk is saved. Any other is measured on the checkpoint itself, each time. */
ll_status ll_calibrate_transfers_if_needed(const ll_options *options, const char *file, ll_device *device,
                                           ll_error *error)
{
    ll_shown spools = ll_disk_of(ll_spool_folder());
    ll_shown disk = file ? ll_disk_of(file) : spools;
    if ((!is_host(options->device) && !is_gpu(options->device)) ||
        strcmp(disk.text, device->transfers.disk) == 0)
        return LL_OK;
    if (strcmp(disk.text, spools.text) == 0)
        file = NULL;
    ll_machine machine;
    ll_status status = ll_device_open(device, &machine, error);
    if (status == LL_OK && !machine.info.emulated) {
        status = measure_transfers(options, &machine, file, device, error);
        if (status == LL_OK && !file)
            ll_calibration_save(&machine, device, &(ll_path){""}, NULL);
    }
    ll_machine_close(&machine);
    return status;
}

ll_status ll_calibrate(const ll_options *options, ll_device *device, ll_path *path, ll_unsaved *unsaved,
                       ll_error *error)
{
    if (!is_host(options->device) && !is_gpu(options->device))
        return LL_REFUSE(error,
                         "--device %.80s cannot be measured here; calibrate takes --device host or cuda",
                         options->device);
    ll_machine machine;
    path->text[0] = '\0';
    ll_status status = open_named(options->device, options->threads, options->kernels, &machine, error);
    if (status == LL_OK)
        status = ll_calibration_measure(options, &machine, device, error);
    if (status == LL_OK && !machine.info.emulated)
        status = ll_frontier_calibrate(options, &machine, device, error);
    /* A machine with no room for a spool still has use for the rest. */
    if (status == LL_OK && !machine.info.emulated)
        measure_transfers(options, &machine, NULL, device, NULL);
    if (status == LL_OK && !machine.info.emulated)
        unsaved->status = ll_calibration_save(&machine, device, path, &unsaved->cause);
    ll_machine_close(&machine);
    return status;
}

ll_status ll_device_open(const ll_device *device, ll_machine *machine, ll_error *error)
{
    const char *kernels = device->kernels[0] ? device->kernels : NULL;
    ll_processor planned = device->processor;
    *machine = (ll_machine){0};
    if (!planned.sm)
        return open_named("host", planned.units, kernels, machine, error);
    if (!is_gpu(device->name))
        return LL_REFUSE(
            error,
            "%s describes a GPU, which sim can price and run cannot execute; use --device cuda or host",
            device->name);
    LL_TRY(open_named(device->name, 0, kernels, machine, error));
    ll_processor found = machine->info.processor;
    if (found.sm != planned.sm || found.units != planned.units)
        return LL_REFUSE(
            error,
            "the device was %s, an sm_%u with %u multiprocessors, and this GPU is an sm_%u with %u; "
            "use --device cuda",
            device->name, planned.sm, planned.units, found.sm, found.units);
    return LL_OK;
}
