/* Each job runs out of memory, at one after another of the places where it allocates. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "tests/faults/jobs.h"
#include "tests/faults/sample.h"
#include "tests/support/test.h"

static void starve(const model_attempt *model, uint64_t number, bool stays_so, size_t *failures)
{
    char order[32] = "";
    char harm_done[64] = "";
    ll_append(order, sizeof order, "%" PRIu64 "%s", number, stays_so ? "+" : "");
    ll_append(harm_done, sizeof harm_done, "allocation %s failed", order);
    set_scene();
    const ending *e = run_child(model->job->line, (harm){.allocator = order});
    *failures += e->status == 3;
    /* libcurl has its own words for it, such as that it could not connect. */
    check_outcome(model, e, harm_done, strstr(model->job->line, "org/") ? "loadline: " : "memory");
}

static void a_job_without_memory_says_so_and_spoils_nothing(void)
{
    size_t failures = 0;
    for (const job *j = jobs; j->line; j++) {
        const model_attempt *model = attempt_unharmed(j, (harm){.allocator = "list"});
        size_t count = 0;
        allocation *made = take_allocations_to_fail(&count);
        for (size_t i = 0; i < count; i++)
            if (is_sampled(i, count, 30))
                starve(model, made[i].number, i % 4 == 3, &failures);
        free(made);
    }
    CHECK(failures > 50);
}

const test_case tests[] = {
    TEST(a_job_without_memory_says_so_and_spoils_nothing),
    END_OF_TESTS,
};
