/* Numbers and units. */
#include "base/array.h"
#include "base/number.h"
#include "tests/support/test.h"

static uint64_t bytes(const char *text)
{
    uint64_t value = 0;
    CHECK(ll_parse_bytes(text, &value));
    return value;
}

static uint64_t tokens(const char *text)
{
    uint64_t value = 0;
    CHECK(ll_parse_tokens(text, &value));
    return value;
}

static void sizes_take_decimal_and_binary_units(void)
{
    CHECK_EQUAL(bytes("4096"), 4096);
    CHECK_EQUAL(bytes("64KiB"), 65536);
    CHECK_EQUAL(bytes("1.5GB"), 1500000000);
    CHECK_EQUAL(bytes("80 gib"), 85899345920);
    CHECK_EQUAL(bytes("79.19GiB"), 85029615042);
}

static void token_counts_tell_k_from_capital_k(void)
{
    CHECK_EQUAL(tokens("32k"), 32000);
    CHECK_EQUAL(tokens("32K"), 32768);
    CHECK_EQUAL(tokens("25.6k"), 25600);
    CHECK_EQUAL(tokens("1M"), 1048576);
}

static void malformed_and_overflowing_sizes_are_refused(void)
{
    static const char *const wrong[] = {
        "", "GiB", "-1", "1.5", "1.2.3GB", "80G", "12O4", "99999999TiB", "18446744073709551616"};
    uint64_t value = 0;
    for (size_t i = 0; i < LL_COUNT(wrong); i++)
        CHECK(!ll_parse_bytes(wrong[i], &value));
    CHECK(!ll_parse_whole("18446744073709551616", &value));
    CHECK(ll_parse_whole("18446744073709551615", &value) && value == UINT64_MAX);
}

static void reals_are_finite_and_decimal(void)
{
    static const char *const wrong[] = {"", "nan", "inf", "1e999", "0x10", "1,5", "."};
    double value = 0;
    for (size_t i = 0; i < LL_COUNT(wrong); i++)
        CHECK(!ll_parse_real(wrong[i], &value));
    CHECK(ll_parse_real("2.5e-1", &value) && value == 0.25);
}

static void numbers_are_shown_for_people(void)
{
    CHECK_TEXT(ll_show_bytes(1023).text, "1023 B");
    CHECK_TEXT(ll_show_bytes(1536).text, "1.50 KiB");
    CHECK_TEXT(ll_show_bytes(141107412992).text, "131.4 GiB");
    CHECK_TEXT(ll_show_count(0).text, "0");
    CHECK_TEXT(ll_show_count(1048076).text, "1,048,076");
    CHECK_TEXT(ll_show_count(UINT64_MAX).text, "18,446,744,073,709,551,615");
    CHECK_TEXT(ll_show_real(0.1).text, "0.1");
    CHECK_TEXT(ll_show_real(0.1 + 0.2).text, "0.30000000000000004");
}

const test_case tests[] = {
    TEST(sizes_take_decimal_and_binary_units),
    TEST(token_counts_tell_k_from_capital_k),
    TEST(malformed_and_overflowing_sizes_are_refused),
    TEST(reals_are_finite_and_decimal),
    TEST(numbers_are_shown_for_people),
    END_OF_TESTS,
};
