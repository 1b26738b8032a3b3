/* Reading JSON. */
#include "base/json.h"

#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum {
    MOST_DEPTH = 64
};

static uint64_t count_lines(const char *text, size_t length)
{
    uint64_t lines = 0;
    for (size_t i = 0; i < length; i++)
        lines += text[i] == '\n';
    return lines;
}

static const char *problem_with(json_object *object, enum json_tokener_error code, bool trailing)
{
    if (code != json_tokener_success)
        return json_tokener_error_desc(code);
    if (!json_object_is_type(object, json_type_object))
        return "an object must start with {";
    return trailing ? "text follows the closing }" : NULL;
}

ll_status ll_json_parse(const char *text, size_t length, const char *name, uint64_t first_line,
                        json_object **object, ll_error *error)
{
    if (length >= INT_MAX)
        return LL_REFUSE(error, "%s: JSON of 2 GiB or more is not read", name);
    json_tokener *tokener = json_tokener_new_ex(MOST_DEPTH);
    if (!tokener)
        return LL_NO_MEMORY(error);
    *object = json_tokener_parse_ex(tokener, text, (int)length + 1);
    enum json_tokener_error code = json_tokener_get_error(tokener);
    size_t end = json_tokener_get_parse_end(tokener);
    json_tokener_free(tokener);

    end = end < length ? end + strspn(text + end, " \t\r\n") : length;
    const char *problem = problem_with(*object, code, end < length);
    if (!problem)
        return LL_OK;
    json_object_put(*object);
    *object = NULL;
    return LL_REFUSE(error, "%s:%" PRIu64 ": not valid JSON: %s", name, first_line + count_lines(text, end),
                     problem);
}

json_object *ll_json_member(json_object *object, const char *key)
{
    json_object *member = NULL;
    return json_object_object_get_ex(object, key, &member) ? member : NULL;
}

bool ll_json_as_whole(json_object *value, uint64_t *whole)
{
    if (json_object_is_type(value, json_type_double)) {
        double real = json_object_get_double(value);
        bool exact = real >= 0 && real <= 0x1p53 && real == floor(real);
        *whole = exact ? (uint64_t)real : 0;
        return exact;
    }
    if (!json_object_is_type(value, json_type_int) || json_object_get_int64(value) < 0)
        return false;
    *whole = json_object_get_uint64(value);
    return *whole != UINT64_MAX;
}

void ll_json_refuse(ll_json_reader *reader, const char *format, ...)
{
    if (reader->status != LL_OK)
        return;
    ll_error cause;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause.message, sizeof cause.message, format, arguments);
    va_end(arguments);
    reader->status = LL_REFUSE(reader->error, "%s", cause.message);
}

static json_object *next_member(ll_json_reader *reader, const char *key)
{
    return reader->status == LL_OK ? ll_json_member(reader->object, key) : NULL;
}

static void refuse_value(ll_json_reader *reader, const char *key, const char *wanted)
{
    ll_json_refuse(reader, "%s is %.60s, not %s", key,
                   json_object_to_json_string(ll_json_member(reader->object, key)), wanted);
}

void ll_json_require(ll_json_reader *reader, const char *key)
{
    if (!next_member(reader, key))
        ll_json_refuse(reader, "the key %s is missing", key);
}

uint64_t ll_json_whole(ll_json_reader *reader, const char *key, uint64_t least, uint64_t most,
                       uint64_t fallback)
{
    json_object *value = next_member(reader, key);
    uint64_t whole = 0;
    if (!value)
        return fallback;
    if (ll_json_as_whole(value, &whole) && whole >= least && whole <= most)
        return whole;
    char wanted[80];
    snprintf(wanted, sizeof wanted, "a whole number from %" PRIu64 " to %" PRIu64, least, most);
    if (whole == UINT64_MAX)
        ll_json_refuse(reader, "%s overflows 64 bits; it must be %s", key, wanted);
    refuse_value(reader, key, wanted);
    return fallback;
}

double ll_json_real(ll_json_reader *reader, const char *key, double fallback)
{
    json_object *value = next_member(reader, key);
    if (!value)
        return fallback;
    bool number = json_object_is_type(value, json_type_double) || json_object_is_type(value, json_type_int);
    double real = json_object_get_double(value);
    if (number && isfinite(real) && real >= 0)
        return real;
    refuse_value(reader, key, "a number of 0 or more");
    return fallback;
}

bool ll_json_flag(ll_json_reader *reader, const char *key, bool fallback)
{
    json_object *value = next_member(reader, key);
    if (json_object_is_type(value, json_type_boolean))
        return json_object_get_boolean(value);
    if (value)
        refuse_value(reader, key, "true or false");
    return fallback;
}

const char *ll_json_text(ll_json_reader *reader, const char *key, const char *fallback)
{
    json_object *value = next_member(reader, key);
    if (json_object_is_type(value, json_type_string))
        return json_object_get_string(value);
    if (value)
        refuse_value(reader, key, "a string");
    return fallback;
}
