/* Propagation on the emulated GPU, by the cases that the CPU passes. */
#include "tests/cuda/emulated.h"
#include "tests/support/calls.h"
#include "tests/support/graphs.h"
#include "tests/support/test.h"

static void every_topology_finds_the_depths_that_igraph_does(void)
{
    for (uint64_t backward = 0; backward <= 1; backward++) {
        emulator_control *control = emulator_reset();
        control->backward = backward;
        control->sm = backward ? 86 : 90;
        control->units = 1;
        ll_machine machine;
        REQUIRE_OK(ll_machine_open(emulated_backend(), &(ll_backend_settings){0}, &machine, &test_error));
        test_traversals(&machine, 700, 10);
        if (backward)
            test_wide_traversal(&machine);
        ll_machine_close(&machine);
        CHECK_EQUAL(control->refusals, 0);
    }
}

/* From a corner, a 9 x 8 grid has 16 levels. */
static void fused_is_one_launch_for_all_levels(void)
{
    static const struct {
        const char *policy;
        uint64_t launches; /* with the one that starts the traversal */
    } cases[] = {{"fused", 1 + 1}, {"sparse", 1 + 2 * 16}};
    for (size_t i = 0; i < 2; i++) {
        emulator_control *control = emulator_reset();
        ll_results *results = NULL;
        REQUIRE_OK(test_run(&results, "workload=grid:9x8 source=0 device=cuda db=:memory: policy=%s",
                            cases[i].policy));
        CHECK_EQUAL(test_figure(results, "frontier.levels"), 16);
        CHECK_EQUAL(control->launches, cases[i].launches);
        CHECK_TEXT(ll_results_verdict(results, 0), "emulated");
        ll_results_destroy(results);
    }
}

const test_case tests[] = {
    TEST(every_topology_finds_the_depths_that_igraph_does),
    TEST(fused_is_one_launch_for_all_levels),
    END_OF_TESTS,
};
