/* The small floats, and each format's encoder against bytes that were worked out from its definition. */
#include <math.h>

#include "base/array.h"
#include "base/random.h"
#include "tests/support/encode.h"
#include "tests/support/test.h"

/* From the definition: a subnormal has no leading 1, and the exponent of the least normal number. */
static float minifloat(unsigned code, int digits, int bias)
{
    int exponent = (int)code >> digits;
    int fraction = (int)code & ((1 << digits) - 1);
    return ldexpf((float)(exponent ? fraction + (1 << digits) : fraction),
                  (exponent ? exponent : 1) - bias - digits);
}

static void check_minifloat(uint8_t (*narrow)(float), float (*widen)(uint8_t), uint8_t largest, uint8_t sign,
                            int digits, int bias)
{
    for (uint8_t code = 0; code <= largest; code++) {
        float value = minifloat(code, digits, bias);
        CHECK(widen(code) == value && widen(code | sign) == -value);
        CHECK(narrow(value) == code && narrow(-value) == (code | sign));
        float tie = (value + minifloat(code + 1U, digits, bias)) / 2;
        CHECK_EQUAL(narrow(nextafterf(tie, 0)), code);
        CHECK_EQUAL(narrow(tie), code < largest ? code + code % 2 : largest);
        CHECK_EQUAL(narrow(nextafterf(tie, INFINITY)), code < largest ? code + 1 : largest);
    }
    CHECK(narrow(1e30F) == largest && narrow(1e-42F) == 0);
}

static void small_floats_round_to_nearest_even_and_saturate(void)
{
    check_minifloat(ll_to_e4m3, ll_from_e4m3, 0x7e, 0x80, 3, 7);
    check_minifloat(ll_to_e2m1, ll_from_e2m1, 7, 8, 1, 1);
    for (int code = 0; code < 255; code++)
        CHECK(ll_from_e8m0((uint8_t)code) == ldexpf(1, code - 127));
}

/* A row of 32 that starts with these four weights. */
static void each_format_writes_the_bytes_of_its_definition(void)
{
    static const struct {
        ll_format format;
        float weights[4];
        const char *elements, *scale;
        size_t scale_bytes;
    } cases[] = {
        {LL_INT8, {254, -5, 7, -254}, "\x7f\xfe\x04\x81", "\0\0\0\x40", 4},
        {LL_Q8_0, {254, -5, 7, -254}, "\x7f\xfd\x04\x81", "\0\x40", 2},
        {LL_FP8, {896, -2, 34, 0x1p-8F}, "\x7e\xb8\x58\x01", "\0\0\0\x40", 4},
        {LL_FP8_BLOCK, {896, -2, 38, 0x1p-9F}, "\x7e\xb8\x5a\x00", "\0\0\0\x40", 4},
        {LL_INT4, {15, -15, 3, -5}, "\x0f\x6a\x88\x88", "\0\x40", 2},
        {LL_Q4_0, {16, -16, 3, -5}, "\xf0\xb7\x88\x88", "\0\xc0", 2},
        {LL_MXFP4, {14, -1, 5, 7}, "\x97\x64\0\0", "\x80", 1},
        {LL_NVFP4, {2688, -448, 672, 100}, "\xa7\x03\0\0", "\x7e\0\0\0\x80\x3f", 6},
    };
    for (size_t i = 0; i < LL_COUNT(cases); i++) {
        float row[32] = {0};
        uint8_t bytes[40];
        memcpy(row, cases[i].weights, sizeof cases[i].weights);
        test_encode(bytes, cases[i].format, row, 1, LL_COUNT(row));
        size_t elements = ll_elements_bytes(cases[i].format, LL_COUNT(row));
        CHECK_EQUAL(ll_matrix_bytes(cases[i].format, 1, LL_COUNT(row)), elements + cases[i].scale_bytes);
        CHECK(memcmp(bytes, cases[i].elements, 4) == 0);
        CHECK(memcmp(bytes + elements, cases[i].scale, cases[i].scale_bytes) == 0);
    }
}

static void check_round_trip(ll_format format, const float *weights, size_t rows, size_t columns, double most)
{
    void *bytes = malloc(ll_matrix_bytes(format, rows, columns));
    REQUIRE(bytes);
    ll_distortion distortion = test_encode(bytes, format, weights, rows, columns);
    ll_encoded matrix = ll_encoded_in(bytes, format, rows, columns, 1, 0);
    double squares = 0;
    double errors = 0;
    for (size_t i = 0; i < rows * columns; i++) {
        float decoded = 0;
        ll_decode(&decoded, &matrix, i / columns, i % columns, 1);
        squares += pow(weights[i], 2);
        errors += pow((double)decoded - weights[i], 2);
    }
    CHECK(errors <= most * most * squares);
    CHECK_NEAR(distortion.squares, squares, 1e-4 * squares);
    CHECK_NEAR(distortion.error_squares, errors, 1e-4 * errors);
    CHECK_EQUAL(distortion.not_finite + distortion.overflows, 0);
    free(bytes);
}

static void decoding_gives_the_weights_back_within_the_reported_error(void)
{
    static const double most[LL_FORMAT_COUNT] = {
        [LL_F16] = 5e-4, [LL_BF16] = 4e-3,  [LL_FP8] = 0.04,   [LL_FP8_BLOCK] = 0.04, [LL_INT8] = 0.01,
        [LL_INT4] = 0.1, [LL_NVFP4] = 0.13, [LL_MXFP4] = 0.17, [LL_Q8_0] = 0.01,      [LL_Q4_0] = 0.1};
    static const size_t shapes[][2] = {{1, 33}, {3, 96}, {130, 192}, {2, 1280}, {5, 531}};
    static float weights[130 * 192];
    ll_random random = {1};
    for (size_t i = 0; i < LL_COUNT(weights); i++)
        weights[i] = ldexpf((float)ll_random_between(&random, 0, 20000) / 10000 - 1, (int)(i / 256 % 3));
    for (ll_format format = LL_F32; format < LL_FORMAT_COUNT; format++)
        for (size_t i = 0; i < LL_COUNT(shapes); i++) {
            static const float zeros[LL_COUNT(weights)];
            check_round_trip(format, weights, shapes[i][0], shapes[i][1], most[format]);
            check_round_trip(format, zeros, shapes[i][0], shapes[i][1], 0);
        }
}

static void what_cannot_be_encoded_is_counted(void)
{
    uint8_t bytes[256];
    for (ll_format format = LL_F32; format < LL_FORMAT_COUNT; format++) {
        const float broken[64] = {1, NAN, [40] = -INFINITY};
        const float large[64] = {1e8F};
        bool has_halves = format == LL_F16 || ll_format_scaling(format, 64).type == LL_SCALE_F16;
        CHECK_EQUAL(test_encode(bytes, format, broken, 1, 64).not_finite, 2);
        CHECK_EQUAL(test_encode(bytes, format, large, 1, 64).overflows > 0, has_halves);
    }
}

const test_case tests[] = {
    TEST(small_floats_round_to_nearest_even_and_saturate),
    TEST(each_format_writes_the_bytes_of_its_definition),
    TEST(decoding_gives_the_weights_back_within_the_reported_error),
    TEST(what_cannot_be_encoded_is_counted),
    END_OF_TESTS,
};
