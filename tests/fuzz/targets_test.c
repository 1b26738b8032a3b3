/* Every fuzz target, on its seeds and on seeded mutations of them. */
#include <stdlib.h>
#include <string.h>

#include "tests/fuzz/target.h"

enum {
    MUTATIONS = 24, /* of each seed */
    SPARE_BYTES = 32
};

static struct {
    const fuzz_target *target;
    size_t seeds, refusals;
} trial;

void fuzz_seed(const void *bytes, size_t size)
{
    test_check(fuzz_try(trial.target, bytes, size) == LL_OK, test_error.message, HERE);
    char *copy = malloc(size + SPARE_BYTES);
    REQUIRE(copy);
    ll_random random = {trial.seeds++};
    for (int i = 0; i < MUTATIONS; i++) {
        size_t changed = fuzz_mutate(&random, memcpy(copy, bytes, size), size, size + SPARE_BYTES);
        trial.refusals += fuzz_try(trial.target, copy, changed) != LL_OK;
    }
    free(copy);
}

static void each_target_accepts_its_seeds_and_refuses_some_mutations(void)
{
    for (size_t i = 0; (trial.target = fuzz_target_at(i)); i++) {
        trial.seeds = trial.refusals = 0;
        trial.target->sow();
        test_check(trial.refusals > 0, trial.target->name, HERE);
    }
}

const test_case tests[] = {
    TEST(each_target_accepts_its_seeds_and_refuses_some_mutations),
    END_OF_TESTS,
};
