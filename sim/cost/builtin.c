/* Each class of kernels comes from the nearest table that timed it, and failing that it is assumed. */
#include "sim/cost/builtin.h"

#include <math.h>
#include <string.h>

#include "base/array.h"

/* A class that was not timed has a memory_share of 0. */
typedef struct fitted_table {
    const char *device;
    ll_engine_kind engine;
    ll_processor processor;
    double memory_bytes_per_s;
    ll_efficiency efficiencies[LL_WORK_CLASS_COUNT];
} fitted_table;

static const fitted_table tables[] = {
#include "sim/cost/fitted/kernels.inc"
};

static const ll_time_overheads fitted_overheads[LL_ENGINE_COUNT] = {
#include "sim/cost/fitted/overheads.inc"
};

/* Round figures for well-tuned kernels replayed in a CUDA graph. They are fitted to nothing. */
static ll_efficiency assume(ll_work_class kind)
{
    switch (kind) {
    case LL_WORK_CACHE_WRITE:
    case LL_WORK_ACTIVATION:
    case LL_WORK_ELEMENTWISE:
        return (ll_efficiency){2000, 0.8, 0.1, 0, 0, 0, NAN};
    case LL_WORK_DECODE_ATTENTION:
    case LL_WORK_PREFILL_ATTENTION:
        return (ll_efficiency){8000, 0.85, 0.4, 0.2, 0, 0, NAN};
    case LL_WORK_COLLECTIVE:
        return (ll_efficiency){10000, 0.7, 1, 0, 0, 0, NAN};
    default:
        return (ll_efficiency){3000, 0.9, 0.75, 0.2, 0, 0, NAN};
    }
}

static bool is_of(const fitted_table *table, const ll_device *device)
{
    return table->processor.sm == device->processor.sm && table->processor.units == device->processor.units &&
           table->memory_bytes_per_s == device->memory_bytes_per_s;
}

/* Kernels are written for an architecture, so that counts most; then the engine, and then the size. */
static double distance(const fitted_table *table, const ll_device *device, ll_engine_kind engine)
{
    uint32_t sm = device->processor.sm;
    double sizes = fabs(log(table->memory_bytes_per_s / device->memory_bytes_per_s)) +
                   fabs(log((double)table->processor.units / device->processor.units));
    return 8 * (table->processor.sm / 10 != sm / 10) + fabs((double)table->processor.sm - sm) / 3 + sizes +
           !is_of(table, device) + 0.5 * (table->engine != (engine == LL_NATIVE ? LL_VLLM : engine));
}

/* Shares of the peaks and latencies carry over. Work on single elements goes with the bandwidth. */
static ll_efficiency scale(const fitted_table *table, ll_work_class kind, const ll_device *device)
{
    ll_efficiency efficiency = table->efficiencies[kind];
    if (is_of(table, device))
        return efficiency;
    efficiency.compute_share = fmin(efficiency.compute_share, 1);
    efficiency.element_ns *= table->memory_bytes_per_s / device->memory_bytes_per_s;
    efficiency.error = NAN;
    return efficiency;
}

static const fitted_table *nearest_with(ll_work_class kind, const double *distances)
{
    const fitted_table *nearest = NULL;
    for (size_t i = 0; i < LL_COUNT(tables); i++)
        if (tables[i].efficiencies[kind].memory_share > 0 && isfinite(distances[i]) &&
            (!nearest || distances[i] < distances[nearest - tables]))
            nearest = &tables[i];
    return nearest;
}

/* The table that the matmuls come from is the one that the device is said to be like. */
static void label(ll_device *device, const fitted_table *table, ll_engine_kind engine)
{
    if (device->calibrated || device->scaled_from[0] || !table || engine == LL_NATIVE)
        return;
    device->calibrated = is_of(table, device);
    if (!device->calibrated)
        ll_copy(device->scaled_from, sizeof device->scaled_from, table->device);
}

static void complete_efficiencies(ll_device *device, const ll_plan_settings *settings)
{
    ll_engine_kind engine = settings->engine.kind;
    double distances[LL_COUNT(tables)];
    for (size_t i = 0; i < LL_COUNT(tables); i++)
        distances[i] = device->processor.sm ? distance(&tables[i], device, engine) : INFINITY;
    label(device, nearest_with(LL_WORK_WIDE_MATMUL, distances), engine);
    for (ll_work_class kind = 0; kind < LL_WORK_CLASS_COUNT; kind++) {
        const fitted_table *table = nearest_with(kind, distances);
        ll_efficiency efficiency = table ? scale(table, kind, device) : assume(kind);
        if (engine == LL_NATIVE || !isnan(device->efficiencies[kind].memory_share))
            efficiency.error = NAN;
        ll_constants_fill(ll_efficiency_fields, &device->efficiencies[kind], &efficiency);
    }
}

void ll_complete_constants(ll_device *device, const ll_plan_settings *settings)
{
    ll_engine_kind engine = settings->engine.kind;
    const char *name = ll_name_at(ll_engine_names(), engine);
    if (device->engine[0] && !ll_same_name(device->engine, name))
        ll_device_clear_constants(device);
    ll_copy(device->engine, sizeof device->engine, name);
    complete_efficiencies(device, settings);
    if (settings->routing_skew.given)
        device->overheads.routing_skew = settings->routing_skew.value;
    ll_constants_fill(ll_time_overheads_fields, &device->overheads, &fitted_overheads[engine]);
}
