/* Mutations. Flipping bits seldom reaches the numbers at which sizes overflow, so most put one in place. */
#include <string.h>

#include "base/array.h"
#include "tests/fuzz/target.h"

/* clang-format off */
static const char *const extremes[] = {
    "0", "1", "2", "3", "7", "-1", "255", "512", "4096", "65536", "262144", "4194304", "16777215", "16777216",
    "1073741824", "2147483648", "4294967295", "4294967296", "4611686018427387904", "9223372036854775807",
    "18446744073709551615", "1e-320", "1e-30", "0.5", "1e30", "1e308", "NaN", "Infinity", "null", "[]", "",
};
/* clang-format on */

typedef struct span {
    size_t start, length;
} span;

static size_t draw(ll_random *random, size_t count)
{
    return count ? ll_random_next(random) % count : 0;
}

static bool is_in_number(char c)
{
    return (c >= '0' && c <= '9') || c == '.';
}

static span number_near(const char *bytes, size_t size, size_t at)
{
    while (at < size && !is_in_number(bytes[at]))
        at++;
    while (at > 0 && is_in_number(bytes[at - 1]))
        at--;
    span number = {at, 0};
    while (at + number.length < size && is_in_number(bytes[at + number.length]))
        number.length++;
    return number;
}

static size_t replace(char *bytes, size_t size, size_t capacity, span old, const char *text)
{
    size_t length = strlen(text);
    if (size - old.length + length > capacity)
        return size;
    memmove(bytes + old.start + length, bytes + old.start + old.length, size - old.start - old.length);
    memcpy(bytes + old.start, text, length); /* NOLINT(bugprone-not-null-terminated-result): not a string */
    return size - old.length + length;
}

size_t fuzz_mutate(ll_random *random, char *bytes, size_t size, size_t capacity)
{
    size_t at = draw(random, size);
    switch (size ? draw(random, 8) : 0) {
    case 0:
        return at;
    case 1:
        return replace(bytes, size, capacity, (span){at, 1}, "");
    case 2:
        bytes[at] = "\0\1\10\11\n\"{\x7f\x80\xff"[draw(random, 10)];
        return size;
    default:
        return replace(bytes, size, capacity, number_near(bytes, size, at),
                       extremes[draw(random, LL_COUNT(extremes))]);
    }
}
