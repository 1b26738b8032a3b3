/* Calibration. Once the ratio of the two shares and the exposed share are chosen, the time is linear in the
 * launch cost and in one scale. So those two are searched on a grid, and these two solved by least squares
 * of the relative error. There is no starting point to get wrong. */
#include "sim/cost/fit.h"

#include <math.h>

#include "sim/cost/roofline.h"

enum {
    RATIO_STEPS = 160,    /* either side of 1 */
    STEPS_AN_OCTAVE = 16, /* so the ratio runs from 1/1024 to 1024 */
    EXPOSED_STEPS = 20
};

typedef struct samples_of_class {
    const ll_work_sample *first, *end; /* of every class */
    ll_work_class kind;
    const ll_device *device;
} samples_of_class;

/* Finds the launch cost and the scale for a shape of roofline, and leaves its mean relative error in it. */
static ll_efficiency solve(const samples_of_class *samples, ll_efficiency shape)
{
    /* The sums of the normal equations for launch * u + scale * v = 1. */
    struct {
        double uu, uv, vv, u, v, count;
    } sum = {0};
    for (const ll_work_sample *sample = samples->first; sample < samples->end; sample++) {
        if (sample->work.kind != samples->kind)
            continue;
        double u = 1 / sample->ns;
        double v = ll_roofline_ns(samples->device, &shape, &sample->work) / sample->ns;
        sum.uu += u * u, sum.uv += u * v, sum.vv += v * v;
        sum.u += u, sum.v += v, sum.count++;
    }
    double determinant = sum.uu * sum.vv - sum.uv * sum.uv;
    double launch_ns = determinant > 0 ? fmax((sum.u * sum.vv - sum.v * sum.uv) / determinant, 0) : 0;
    double scale = (sum.v - launch_ns * sum.uv) / sum.vv;
    if (!(scale > 0))
        return (ll_efficiency){.error = INFINITY};

    ll_efficiency fitted = {launch_ns, shape.memory_share / scale, shape.compute_share / scale,
                            shape.exposed_share, 0};
    for (const ll_work_sample *sample = samples->first; sample < samples->end; sample++)
        if (sample->work.kind == samples->kind)
            fitted.error +=
                fabs(ll_roofline_ns(samples->device, &fitted, &sample->work) / sample->ns - 1) / sum.count;
    return fitted;
}

static ll_efficiency search(const samples_of_class *samples)
{
    ll_efficiency best = {.error = INFINITY};
    /* Outward from a ratio of 1, so that a share which the samples do not decide stays ordinary. */
    for (int step = 0; step <= 2 * RATIO_STEPS; step++)
        for (int exposed = 0; exposed <= EXPOSED_STEPS; exposed++) {
            int signed_step = step % 2 ? (step + 1) / 2 : -step / 2;
            ll_efficiency shape = {0, 1, exp2((double)signed_step / STEPS_AN_OCTAVE),
                                   (double)exposed / EXPOSED_STEPS, 0};
            ll_efficiency fitted = solve(samples, shape);
            if (fitted.error < best.error - 1e-6)
                best = fitted;
        }
    return best;
}

void ll_fit_efficiencies(const ll_work_sample *samples, size_t count, ll_device *device)
{
    for (ll_work_class kind = 0; kind < LL_WORK_CLASS_COUNT; kind++) {
        ll_efficiency fitted = search(&(samples_of_class){samples, samples + count, kind, device});
        if (isfinite(fitted.error))
            device->efficiencies[kind] = fitted;
    }
    device->calibrated = true;
}

void ll_fit_peaks(const ll_work_sample *samples, size_t count, ll_device *device)
{
    device->memory_bytes_per_s = device->f32_flops = 0;
    for (const ll_work_sample *sample = samples; sample < samples + count; sample++) {
        if (sample->work.kind != LL_WORK_NARROW_MATMUL && sample->work.kind != LL_WORK_WIDE_MATMUL)
            continue;
        device->memory_bytes_per_s =
            fmax(device->memory_bytes_per_s, round(1e9 * sample->work.bytes / sample->ns));
        device->f32_flops = fmax(device->f32_flops, round(1e9 * sample->work.flops / sample->ns));
    }
}
