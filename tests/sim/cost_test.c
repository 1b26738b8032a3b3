/* The cost model, and fitting it. */
#include <math.h>

#include "base/array.h"
#include "planner/catalog.h"
#include "sim/cost/cost_model.h"
#include "sim/cost/fit.h"
#include "tests/support/calls.h"
#include "tests/support/test.h"

/* Of the small Llama, on a device where only one class of work takes any time. */
static uint64_t price(const char *members, ll_work_class kind, ll_efficiency efficiency, ll_sequence sequence,
                      uint32_t steps)
{
    ll_plan *plan = NULL;
    ll_cost_model *model = NULL;
    REQUIRE_OK(test_plan(&plan, "workload=%s device=l4 tp=%d", test_config(members),
                         kind == LL_WORK_COLLECTIVE ? 2 : 1));
    ll_device *device = &plan->memory.device;
    device->memory_bytes_per_s = device->bf16_flops = device->intra_node_bytes_per_s = 1e9;
    for (ll_work_class other = 0; other < LL_WORK_CLASS_COUNT; other++)
        device->efficiencies[other] =
            other == kind ? efficiency : (ll_efficiency){0, INFINITY, INFINITY, 0, 0, 0, 0};
    REQUIRE_OK(ll_cost_model_compile(&plan->memory, LL_TOPOLOGY_HYBRID, &model, &test_error));
    ll_stepper stepper = ll_cost_model_stepper(model);
    ll_stride taken;
    REQUIRE_OK(stepper.advance(stepper.self, &(ll_step){.sequences = &sequence, .sequence_count = 1},
                               (ll_stride){.steps = steps, .ns = UINT64_MAX}, &taken, &test_error));
    CHECK_EQUAL(taken.steps, steps);
    ll_cost_model_free(model);
    ll_plan_destroy(plan);
    return taken.ns;
}

static const ll_efficiency a_byte_a_ns = {0, 1, INFINITY, 0, 0, 0, 0};
static const ll_efficiency a_flop_a_ns = {0, INFINITY, 1, 0, 0, 0, 0};

static void a_step_costs_its_launches_bytes_and_flops(void)
{
    ll_sequence decode = {.context = 99, .new_tokens = 1, .outputs = true};
    ll_sequence chunk = {.new_tokens = 100};
    /* Four matmuls in each of two layers, and the head only where there is an output. */
    CHECK_NEAR((double)price("", LL_WORK_NARROW_MATMUL, (ll_efficiency){1000, INFINITY, INFINITY, 0, 0, 0, 0},
                             decode, 1),
               9000, 1);
    CHECK_NEAR((double)price("", LL_WORK_NARROW_MATMUL, a_flop_a_ns, decode, 1), 2 * (1114112 + 256000), 1);
    CHECK_NEAR((double)price("", LL_WORK_WIDE_MATMUL, a_flop_a_ns, chunk, 1), 2 * 1114112 * 100, 1);
    /* A layer reads 100 tokens of 256 bytes and a query of 512, and writes as much. */
    CHECK_NEAR((double)price("", LL_WORK_DECODE_ATTENTION, a_byte_a_ns, decode, 1), 2 * (25600 + 1024), 1);
    CHECK_NEAR((double)price("", LL_WORK_PREFILL_ATTENTION, a_flop_a_ns, chunk, 1), 2 * 4 * 256 * 5050, 1);
    /* Two ranks send a whole row in each of five reductions. */
    CHECK_NEAR((double)price("", LL_WORK_COLLECTIVE, a_byte_a_ns, chunk, 1), 5 * 100 * 512, 1);
}

static void a_stride_costs_what_its_steps_do_with_or_without_a_window(void)
{
    static const char *const models[] = {"", "\"model_type\": \"mistral\", \"sliding_window\": 25"};
    uint64_t totals[2] = {0, 0};
    for (size_t i = 0; i < LL_COUNT(models); i++) {
        for (uint32_t context = 20; context < 30; context++)
            totals[i] += price(models[i], LL_WORK_DECODE_ATTENTION, a_byte_a_ns,
                               (ll_sequence){.context = context, .new_tokens = 1, .outputs = true}, 1);
        CHECK_EQUAL(price(models[i], LL_WORK_DECODE_ATTENTION, a_byte_a_ns,
                          (ll_sequence){.context = 20, .new_tokens = 1, .outputs = true}, 10),
                    totals[i]);
    }
    CHECK_NEAR((double)(totals[0] - totals[1]), 2 * 256 * (1 + 2 + 3 + 4 + 5), 10);
}

static void the_fit_recovers_the_constants_behind_its_samples(void)
{
    ll_device device = ll_catalog_device(0);
    device.memory_bytes_per_s = device.f32_flops = 1e9;
    ll_work_sample samples[36];
    for (size_t i = 0; i < LL_COUNT(samples); i++) {
        double bytes = pow(3, 4 + (double)(i % 6));
        double flops = pow(3, 4 + floor((double)i / 6));
        double ns = 500 + fmax(bytes / 0.8, flops / 0.4) + 0.25 * fmin(bytes / 0.8, flops / 0.4);
        samples[i] = (ll_work_sample){{LL_WORK_WIDE_MATMUL, bytes, flops, LL_F32, 0, 0, 0}, ns};
    }
    REQUIRE_OK(ll_fit_efficiencies(samples, LL_COUNT(samples), &device, &test_error));
    const ll_efficiency *fit = &device.efficiencies[LL_WORK_WIDE_MATMUL];
    CHECK_NEAR(fit->launch_ns, 500, 0.5);
    CHECK_NEAR(fit->memory_share, 0.8, 1e-3);
    CHECK_NEAR(fit->compute_share, 0.4, 1e-3);
    CHECK_NEAR(fit->exposed_share, 0.25, 1e-3);
    CHECK(device.calibrated && fit->error < 1e-3 && isnan(device.efficiencies[LL_WORK_ACTIVATION].error));
}

const test_case tests[] = {
    TEST(a_step_costs_its_launches_bytes_and_flops),
    TEST(a_stride_costs_what_its_steps_do_with_or_without_a_window),
    TEST(the_fit_recovers_the_constants_behind_its_samples),
    END_OF_TESTS,
};
