/* Devices and calibrations. Here the executor's microbenchmarks meet the simulator's fit. */
#include "api/devices.h"

#include <inttypes.h>
#include <string.h>

#include "base/clock.h"
#include "base/output.h"
#include "exec/microbench.h"
#include "planner/catalog.h"
#include "sim/cost/fit.h"

/* A modest core, for a host that has not been measured. */
#define ASSUMED_BYTES_PER_S_A_THREAD 8e9
#define ASSUMED_FLOPS_A_THREAD 5e10

static ll_status open_host(uint32_t threads, const char *kernels, ll_machine *machine, ll_error *error)
{
    ll_backend_settings settings = {.threads = threads, .kernels = kernels};
    return ll_machine_open(&ll_cpu_backend, &settings, machine, error);
}

static ll_device describe_host(const ll_backend_info *info)
{
    ll_device device = ll_device_blank(info->processor);
    ll_copy(device.name, sizeof device.name, "host");
    ll_copy(device.kernels, sizeof device.kernels, info->kernels);
    device.memory_bytes = info->available_bytes;
    device.granularity_bytes = info->granularity_bytes;
    device.memory_bytes_per_s = ASSUMED_BYTES_PER_S_A_THREAD * info->processor.units;
    device.f32_flops = ASSUMED_FLOPS_A_THREAD * info->processor.units;
    return device;
}

/* A calibration holds for one processor, kernel set, number of threads and version of loadline. */
static ll_path calibration_path(const ll_backend_info *info)
{
    uint64_t hash =
        ll_hash(ll_hash(LL_HASH_SEED, info->name, strlen(info->name)), LL_VERSION, sizeof LL_VERSION);
    char name[128] = "";
    ll_append(name, sizeof name, "loadline/host-%08" PRIx32 "-%s-%ut.native.json", (uint32_t)hash,
              info->kernels, info->processor.units);
    return ll_path_in_cache(name);
}

static ll_status measure(const ll_options *options, const ll_machine *machine, ll_device *device,
                         ll_error *error)
{
    ll_work_sample samples[LL_MOST_PROBES];
    size_t count = 0;
    uint64_t duration_ns = (uint64_t)(options->calibration_seconds * (double)LL_NS_PER_S);
    LL_TRY(ll_microbench(machine, duration_ns, options->progress, samples, &count, error));
    *device = describe_host(&machine->info);
    ll_fit_peaks(samples, count, device);
    ll_fit_efficiencies(samples, count, device);
    return LL_OK;
}

static ll_status save(const ll_path *path, ll_device *device, ll_error *error)
{
    if (!path->text[0])
        return LL_FAIL(error, LL_ENVIRONMENT,
                       "there is no folder for the calibration; set XDG_CACHE_HOME or HOME");
    LL_TRY(ll_make_folders(ll_path_folder(path->text).text, error));
    return ll_write_file(path->text, ll_device_write, device, error);
}

static ll_status load(const ll_path *path, ll_device *device, ll_error *error)
{
    return ll_error_within(ll_device_read(path->text, device, error), error,
                           "the saved calibration is damaged; loadline calibrate replaces it");
}

static ll_status find_host(const ll_backend_info *info, ll_device *device, ll_error *error)
{
    ll_path path = calibration_path(info);
    *device = describe_host(info);
    if (ll_path_exists(path.text))
        LL_TRY(load(&path, device, error));
    device->memory_bytes = info->available_bytes;
    return LL_OK;
}

static ll_status load_or_measure(const ll_options *options, const ll_machine *machine, ll_device *device,
                                 ll_error *error)
{
    ll_path path = calibration_path(&machine->info);
    if (ll_path_exists(path.text))
        return load(&path, device, error);
    LL_TRY(measure(options, machine, device, error));
    /* The run's own record keeps a copy, so a cache that cannot be written only costs time. */
    save(&path, device, NULL);
    return LL_OK;
}

static bool is_host(const char *name)
{
    return ll_same_name(name, "host") || ll_same_name(name, "cpu");
}

static ll_status refuse_cuda(const char *name, ll_error *error)
{
    if (!ll_same_name(name, "cuda") && !ll_starts_with(name, "cuda:"))
        return LL_OK;
    return LL_FAIL(error, LL_ENVIRONMENT,
                   "--device %.40s: there is no CUDA backend; execute with --device host, or plan "
                   "and simulate a GPU by its name in loadline devices",
                   name);
}

ll_status ll_device_resolve(const ll_options *options, ll_device *device, ll_error *error)
{
    const char *name = options->device;
    LL_TRY(refuse_cuda(name, error));
    if (!is_host(name)) {
        if (options->threads || options->kernels)
            return LL_REFUSE(error, "--threads and --kernels are for --device host");
        if (ll_catalog_find(name, device, error) == LL_OK)
            return LL_OK;
        bool is_file = strchr(name, '/') || ll_ends_with(name, ".json") || ll_path_exists(name);
        return is_file ? ll_device_read(name, device, error) : LL_BAD_INPUT;
    }
    ll_machine machine;
    ll_status status = open_host(options->threads, options->kernels, &machine, error);
    if (status == LL_OK)
        status = find_host(&machine.info, device, error);
    ll_machine_close(&machine);
    return status;
}

ll_status ll_calibrate_if_needed(const ll_options *options, ll_device *device, ll_error *error)
{
    if (device->calibrated || !is_host(options->device))
        return LL_OK;
    uint64_t memory_bytes = device->memory_bytes;
    ll_machine machine;
    ll_status status = open_host(options->threads, options->kernels, &machine, error);
    if (status == LL_OK)
        status = load_or_measure(options, &machine, device, error);
    ll_machine_close(&machine);
    device->memory_bytes = memory_bytes;
    return status;
}

ll_status ll_calibrate(const ll_options *options, ll_device *device, ll_path *path, ll_error *error)
{
    LL_TRY(refuse_cuda(options->device, error));
    if (!is_host(options->device))
        return LL_REFUSE(error, "--device %.80s cannot be measured here; calibrate takes --device host",
                         options->device);
    ll_machine machine;
    ll_status status = open_host(options->threads, options->kernels, &machine, error);
    if (status == LL_OK)
        status = measure(options, &machine, device, error);
    *path = calibration_path(&machine.info);
    ll_machine_close(&machine);
    return status == LL_OK ? save(path, device, error) : status;
}

ll_status ll_device_open(const ll_device *device, ll_machine *machine, ll_error *error)
{
    *machine = (ll_machine){0};
    if (device->processor.sm)
        return LL_REFUSE(error,
                         "%s describes a GPU, which sim can price and run cannot execute; use --device host",
                         device->name);
    return open_host(device->processor.units, device->kernels[0] ? device->kernels : NULL, machine, error);
}
