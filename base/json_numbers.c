/* Flat objects of numbers. Each step gives the text after what it took, or NULL to leave it to json-c. */
#include "base/json_numbers.h"

#include <string.h>

#include "base/size.h"

enum {
    LOOKAHEAD_BYTES = 1024
};

static const char *take_mark(const char *text, char mark)
{
    return text && *text == mark ? text + 1 + (text[1] == ' ') : NULL;
}

/* Keys mostly come in the table's order, so the search starts at `index`. */
static const char *take_key(const char *text, const ll_json_number *numbers, size_t count, size_t *index)
{
    const char *end = *text == '"' ? strchr(++text, '"') : NULL;
    size_t length = end ? (size_t)(end - text) : 0;
    for (size_t tried = 0; end && tried < count; tried++, ++*index) {
        if (*index == count)
            *index = 0;
        if (strncmp(numbers[*index].name, text, length) == 0 && !numbers[*index].name[length])
            return take_mark(end + 1, ':');
    }
    return NULL;
}

static bool append_digit(uint64_t *number, char digit)
{
    return !__builtin_mul_overflow(*number, 10U, number) &&
           !__builtin_add_overflow(*number, (unsigned)(digit - '0'), number);
}

static const char *take_number(const char *text, ll_fixed_point form, uint64_t *value)
{
    if (!text || !ll_is_digit(*text))
        return NULL;
    uint64_t number = 0;
    bool fits = true;
    while (ll_is_digit(*text))
        fits &= append_digit(&number, *text++);
    text += form.decimals && text[0] == '.' && ll_is_digit(text[1]);
    for (int place = 0; place < form.decimals; place++)
        fits &= ll_is_digit(*text) ? append_digit(&number, *text++) : append_digit(&number, '0');
    *value = ll_add(number, ll_is_digit(*text) && *text >= '5');
    while (ll_is_digit(*text))
        text++;
    return fits && *value <= form.most ? text : NULL;
}

ll_status ll_json_stream_numbers(ll_json_stream *stream, const ll_json_number *numbers, size_t count,
                                 uint64_t *values, unsigned *given, ll_error *error)
{
    char *bytes = NULL;
    size_t size = 0;
    *given = 0;
    LL_TRY(ll_input_peek(stream->input, LOOKAHEAD_BYTES, &bytes, &size, error));
    const char *start = bytes + (bytes[0] == '\r' && bytes[1] == '\n');
    bool is_new_line = *start == '\n';
    unsigned seen = 0;
    const char *text = take_mark(start + is_new_line, '{');
    for (size_t index = 0; text; index++) {
        text = take_key(text, numbers, count, &index);
        text = text ? take_number(text, numbers[index].form, &values[index]) : NULL;
        seen |= 1U << index;
        if (text && *text == '}') {
            stream->line_breaks += is_new_line;
            ll_input_skip(stream->input, (size_t)(text + 1 - bytes));
            *given = seen;
            break;
        }
        text = take_mark(text, ',');
    }
    return LL_OK;
}
