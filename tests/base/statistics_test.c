/* Percentiles. */
#include "base/statistics.h"

#include "base/array.h"
#include "base/random.h"
#include "tests/support/test.h"

static void selection_agrees_with_sorting_even_among_ties(void)
{
    static const double shares[] = {0, 0.5, 0.5, 0.9, 0.99, 1};
    ll_random random = {5};
    for (uint32_t count = 1; count <= 200; count++) {
        double values[200];
        double got[LL_COUNT(shares)];
        for (size_t i = 0; i < count; i++)
            values[i] = ll_random_between(&random, 0, count % 2 ? 3 : 1000);
        ll_select_percentiles(values, count, shares, LL_COUNT(shares), got);
        ll_sort_reals(values, count);
        for (size_t i = 0; i < LL_COUNT(shares); i++)
            CHECK_NEAR(got[i], ll_percentile(values, count, shares[i]), 0);
    }
}

const test_case tests[] = {
    TEST(selection_agrees_with_sorting_even_among_ties),
    END_OF_TESTS,
};
