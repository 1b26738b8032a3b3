/* Each class of kernels comes from the nearest GPU on which it was timed, and failing that it is assumed.
 *
 * A GPU has a table for each engine, and every constant is their median. The engines share most kernels, and
 * where one table stands out, that is more often its release or its harness than what servers do. */
#include "sim/cost/builtin.h"

#include <math.h>

#include "base/array.h"
#include "base/text.h"

#define LEAST_NVLINK_BYTES_PER_S 1e11

/* A table's distance from a device is the sum of the logarithms of how many times their bandwidths and their
 * multiprocessors differ, and of these, which are judgements and fitted to nothing. */
#define OTHER_ARCHITECTURE_DISTANCE 2.0
#define MINOR_VERSION_DISTANCE 0.1 /* for each, as from sm_86 to sm_89 */
#define FIT_ERROR_DISTANCE 5.0     /* for an error of 100% in the class */
#define OTHER_LINK_DISTANCE 10.0

enum {
    MOST_TABLES_OF_A_GPU = 3 /* one for each serving engine */
};

/* A class that was not timed has a memory_share of 0. */
typedef struct fitted_table {
    const char *device, *engine;
    ll_processor processor;
    double memory_bytes_per_s, intra_node_bytes_per_s;
    ll_efficiency efficiencies[LL_WORK_CLASS_COUNT];
} fitted_table;

static const fitted_table tables[] = {
#include "sim/cost/fitted/kernels.inc"
};

static const struct {
    ll_time_overheads overheads;
    ll_expected_error measured, scaled; /* on a device whose kernels are the one or the other */
} engines[LL_ENGINE_COUNT] = {
    [LL_NATIVE] = {LL_NO_TIME_OVERHEADS, {NAN, NAN}, {NAN, NAN}},
#include "sim/cost/fitted/overheads.inc"
};

ll_engine_overheads ll_builtin_overheads(void)
{
    ll_engine_overheads overheads;
    for (size_t i = 0; i < LL_ENGINE_COUNT; i++)
        overheads.of[i] = engines[i].overheads;
    return overheads;
}

/* Round figures for well-tuned kernels replayed in a CUDA graph. They are fitted to nothing. */
static ll_efficiency assume(ll_work_class kind)
{
    switch (kind) {
    case LL_WORK_CACHE_WRITE:
    case LL_WORK_ACTIVATION:
    case LL_WORK_ELEMENTWISE:
        return (ll_efficiency){.launch_ns = 2000, .memory_share = 0.8, .compute_share = 0.1, .error = NAN};
    case LL_WORK_DECODE_ATTENTION:
    case LL_WORK_PREFILL_ATTENTION:
        return (ll_efficiency){.launch_ns = 8000,
                               .memory_share = 0.85,
                               .compute_share = 0.4,
                               .exposed_share = 0.2,
                               .error = NAN};
    case LL_WORK_COLLECTIVE:
        return (ll_efficiency){.launch_ns = 10000, .memory_share = 0.7, .compute_share = 1, .error = NAN};
    default:
        return (ll_efficiency){.launch_ns = 3000,
                               .memory_share = 0.9,
                               .compute_share = 0.75,
                               .exposed_share = 0.2,
                               .error = NAN};
    }
}

static bool is_of(const fitted_table *table, ll_processor processor, double memory_bytes_per_s)
{
    return table->processor.sm == processor.sm && table->processor.units == processor.units &&
           table->memory_bytes_per_s == memory_bytes_per_s;
}

/* Kernels are written for an architecture, so that counts most, and then the size. */
static double distance(const fitted_table *table, const ll_device *device, bool unmeasured)
{
    uint32_t sm = device->processor.sm;
    bool is_akin = table->processor.sm / 10 == sm / 10;
    if (sm == 0 || (unmeasured && is_akin))
        return INFINITY;
    if (is_of(table, device->processor, device->memory_bytes_per_s))
        return -INFINITY;
    return (is_akin ? MINOR_VERSION_DISTANCE * fabs((double)table->processor.sm - sm)
                    : OTHER_ARCHITECTURE_DISTANCE) +
           fabs(log(table->memory_bytes_per_s / device->memory_bytes_per_s)) +
           fabs(log((double)table->processor.units / device->processor.units));
}

/* A class is not worth borrowing where it fitted badly, nor a collective from another kind of link. */
static double handicap(const fitted_table *table, ll_work_class kind, const ll_device *device)
{
    bool uses_links =
        kind == LL_WORK_COLLECTIVE || kind == LL_WORK_ONE_SHOT_REDUCE || kind == LL_WORK_TWO_SHOT_REDUCE;
    bool links_differ = (table->intra_node_bytes_per_s > LEAST_NVLINK_BYTES_PER_S) !=
                        (device->intra_node_bytes_per_s > LEAST_NVLINK_BYTES_PER_S);
    return FIT_ERROR_DISTANCE * table->efficiencies[kind].error +
           OTHER_LINK_DISTANCE * (uses_links && links_differ);
}

static bool has(const fitted_table *table, ll_work_class kind)
{
    return table->efficiencies[kind].memory_share > 0;
}

/* NULL if no table has the class. */
static const fitted_table *nearest_with(ll_work_class kind, const ll_device *device, const double *distances)
{
    const fitted_table *nearest = NULL;
    double least = INFINITY;
    for (size_t i = 0; i < LL_COUNT(tables); i++)
        if (has(&tables[i], kind) && distances[i] + handicap(&tables[i], kind, device) < least) {
            nearest = &tables[i];
            least = distances[i] + handicap(nearest, kind, device);
        }
    return nearest;
}

/* Of one, two or three. Between two it is their geometric mean. */
static double median(const double *x, size_t count)
{
    if (count < 3)
        return count == 1 ? x[0] : sqrt(x[0] * x[1]);
    return fmax(fmin(x[0], x[1]), fmin(fmax(x[0], x[1]), x[2]));
}

/* Over the tables of the same GPU as `one`. */
static ll_efficiency median_from(const fitted_table *one, ll_work_class kind)
{
    const ll_efficiency *timed[MOST_TABLES_OF_A_GPU];
    size_t count = 0;
    for (size_t i = 0; i < LL_COUNT(tables) && count < LL_COUNT(timed); i++)
        if (is_of(&tables[i], one->processor, one->memory_bytes_per_s) && has(&tables[i], kind))
            timed[count++] = &tables[i].efficiencies[kind];
    ll_efficiency efficiency = {0};
    for (const ll_field *field = ll_efficiency_fields; field->name; field++) {
        double values[LL_COUNT(timed)] = {0};
        for (size_t i = 0; i < count; i++)
            values[i] = *(const double *)((const char *)timed[i] + field->offset);
        *(double *)((char *)&efficiency + field->offset) = median(values, count);
    }
    return efficiency;
}

/* Shares of the peaks and latencies carry over. Work on single elements goes with the bandwidth. */
static ll_efficiency borrow(const fitted_table *table, ll_work_class kind, const ll_device *device)
{
    ll_efficiency efficiency = median_from(table, kind);
    efficiency.element_ns *= table->memory_bytes_per_s / device->memory_bytes_per_s;
    efficiency.error = NAN;
    return efficiency;
}

/* The GPU that the matmuls come from is the one that the device is said to be like. */
static void label(ll_device *device, const fitted_table *table, ll_engine_kind engine)
{
    if (device->calibrated || device->scaled_from[0] || !table || engine == LL_NATIVE)
        return;
    device->calibrated = is_of(table, device->processor, device->memory_bytes_per_s);
    if (!device->calibrated)
        ll_copy(device->scaled_from, sizeof device->scaled_from, table->device);
}

static void complete_efficiencies(ll_device *device, ll_engine_kind engine, bool unmeasured)
{
    double distances[LL_COUNT(tables)];
    for (size_t i = 0; i < LL_COUNT(tables); i++)
        distances[i] = distance(&tables[i], device, unmeasured);
    label(device, nearest_with(LL_WORK_WIDE_MATMUL, device, distances), engine);
    for (ll_work_class kind = 0; kind < (engine == LL_NATIVE ? LL_FIRST_LIBRARY_CLASS : LL_WORK_CLASS_COUNT);
         kind++) {
        const fitted_table *table = nearest_with(kind, device, distances);
        ll_efficiency efficiency = table ? borrow(table, kind, device) : assume(kind);
        ll_constants_fill(ll_efficiency_fields, &device->efficiencies[kind], &efficiency);
    }
}

static void complete(ll_device *device, const ll_plan_settings *settings, bool unmeasured)
{
    ll_engine_kind engine = settings->engine.kind;
    const char *name = ll_name_at(ll_engine_names(), engine);
    if (device->engine[0] && !ll_same_name(device->engine, name))
        ll_device_clear_constants(device);
    ll_copy(device->engine, sizeof device->engine, name);
    complete_efficiencies(device, engine, unmeasured);
    if (settings->routing_skew.given)
        device->overheads.routing_skew = settings->routing_skew.value;
    ll_constants_fill(ll_time_overheads_fields, &device->overheads, &engines[engine].overheads);
    ll_constants_fill(ll_expected_error_fields, &device->expected_error,
                      device->calibrated ? &engines[engine].measured : &engines[engine].scaled);
    if (engine == LL_NATIVE)
        ll_constants_fill(ll_expected_error_fields, &device->expected_error,
                          &(ll_expected_error){device->fit_error, device->fit_error});
}

void ll_complete_constants(ll_device *device, const ll_plan_settings *settings)
{
    complete(device, settings, false);
}

void ll_scale_constants(ll_device *device, const ll_plan_settings *settings)
{
    ll_device_clear_constants(device);
    complete(device, settings, true);
}
