/* The packer, and the validator that checks it. */
#include <string.h>

#include "base/random.h"
#include "base/size.h"
#include "planner/arena.h"
#include "planner/validator.h"
#include "tests/support/calls.h"
#include "tests/support/test.h"

enum {
    MOST_BUFFERS = 40,
    TIMES = 24
};

static bool collide(const ll_buffer *a, const ll_buffer *b)
{
    return a->lower < b->upper && b->lower < a->upper && a->offset < b->offset + b->bytes &&
           b->offset < a->offset + a->bytes;
}

static uint64_t most_alive(const ll_buffer *buffers, size_t count)
{
    uint64_t most = 0;
    for (uint32_t time = 0; time < TIMES; time++) {
        uint64_t alive = 0;
        for (size_t i = 0; i < count; i++)
            alive += buffers[i].lower <= time && time < buffers[i].upper ? buffers[i].bytes : 0;
        most = ll_max(most, alive);
    }
    return most;
}

static void random_buffers_never_collide(void)
{
    ll_random random = {1};
    for (int trial = 0; trial < 300; trial++) {
        ll_buffer buffers[MOST_BUFFERS];
        size_t count = ll_random_between(&random, 0, MOST_BUFFERS);
        for (size_t i = 0; i < count; i++) {
            uint32_t lower = ll_random_between(&random, 0, TIMES - 1);
            buffers[i] = (ll_buffer){lower, ll_random_between(&random, lower + 1, TIMES),
                                     ll_random_between(&random, 1, 100), 0};
        }
        ll_packing packing;
        REQUIRE_OK(ll_arena_pack(buffers, count, &packing, &test_error));
        uint64_t end = 0;
        size_t collisions = 0;
        for (size_t i = 0; i < count; i++) {
            end = ll_max(end, buffers[i].offset + buffers[i].bytes);
            for (size_t j = 0; j < i; j++)
                collisions += collide(&buffers[i], &buffers[j]);
        }
        CHECK_EQUAL(collisions, 0);
        CHECK_EQUAL(packing.arena_bytes, end);
        CHECK_EQUAL(packing.lower_bound_bytes, most_alive(buffers, count));
    }
}

static void a_buffer_takes_the_place_of_one_that_has_ended(void)
{
    ll_buffer buffers[] = {{0, 2, 100, 0}, {1, 3, 50, 0}, {2, 4, 120, 0}};
    ll_packing packing;
    REQUIRE_OK(ll_arena_pack(buffers, 3, &packing, &test_error));
    CHECK(packing.arena_bytes == 170 && packing.peak_time == 2);
}

static void an_arena_that_overflows_is_refused(void)
{
    ll_buffer buffers[] = {{0, 2, UINT64_C(1) << 63, 0}, {1, 3, UINT64_C(1) << 63, 0}};
    ll_packing packing;
    CHECK_FAILS(ll_arena_pack(buffers, 2, &packing, &test_error), LL_BAD_INPUT, "overflows");
}

static uint64_t *offset_of(const ll_plan *plan, const char *name)
{
    uint32_t node = 0;
    while (strcmp(plan->memory.graph.nodes[node].name, name) != 0)
        node++;
    return &plan->memory.runs[0].tensors[node].offset;
}

static void check_move_is_caught(const ll_plan *plan, const char *name, uint64_t offset, const char *message)
{
    uint64_t planned = *offset_of(plan, name);
    *offset_of(plan, name) = offset;
    CHECK_FAILS(ll_validate_run(&plan->memory.graph, &plan->memory.runs[0], &test_error), LL_BAD_INPUT,
                message);
    *offset_of(plan, name) = planned;
}

static void the_validator_catches_each_kind_of_wrong_plan(void)
{
    ll_plan *plan = NULL;
    REQUIRE_OK(test_plan(&plan, "workload=%s device=l4", test_config("")));
    check_move_is_caught(plan, "layers.1.down", *offset_of(plan, "embedding"), "layers.1.down overwrites");
    check_move_is_caught(plan, "head", *offset_of(plan, "final_norm"), "head ");
    check_move_is_caught(plan, "layers.0.attention", *offset_of(plan, "layers.0.qkv"),
                         "overwrites layers.0.kv_cache");
    check_move_is_caught(plan, "argmax", *offset_of(plan, "argmax") + 4, "not aligned");
    check_move_is_caught(plan, "argmax", plan->memory.runs[0].arena_bytes, "outside the arena");
    check_move_is_caught(plan, "layers.0.rotary", *offset_of(plan, "layers.0.qkv") ^ 256,
                         "not where its input is");

    uint32_t *order = plan->memory.graph.order;
    uint32_t swapped = order[2];
    order[2] = order[3];
    order[3] = swapped;
    CHECK_FAILS(ll_validate_run(&plan->memory.graph, &plan->memory.runs[0], &test_error), LL_BAD_INPUT,
                "runs before its input");
    ll_plan_destroy(plan);
}

static void a_cycle_is_an_error_and_not_an_abort(void)
{
    ll_graph graph = {.node_count = 2};
    CHECK_FAILS(ll_graph_connect(&graph, (ll_edge[]){{0, 1}, {1, 0}}, 2, &test_error), LL_BAD_INPUT, "cycle");
    ll_graph_free(&graph);
}

const test_case tests[] = {
    TEST(random_buffers_never_collide),         TEST(a_buffer_takes_the_place_of_one_that_has_ended),
    TEST(an_arena_that_overflows_is_refused),   TEST(the_validator_catches_each_kind_of_wrong_plan),
    TEST(a_cycle_is_an_error_and_not_an_abort), END_OF_TESTS,
};
