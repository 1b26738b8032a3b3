/* Records: one description of a struct's fields drives its JSON, its columns and its lookup by name. */
#ifndef LL_BASE_RECORD_H
#define LL_BASE_RECORD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum ll_field_type {
    LL_FIELD_U16,
    LL_FIELD_U32,
    LL_FIELD_U64,
    LL_FIELD_REAL, /* NaN means that there is no value */
    LL_FIELD_FLAG,
    LL_FIELD_STRING, /* a const char *; NULL means that there is no value */
    LL_FIELD_CHARS,  /* a char array */
    LL_FIELD_RECORD
} ll_field_type;

/* A record is an array of fields that ends with LL_END_OF_FIELDS. */
typedef struct ll_field {
    const char *name;
    ll_field_type type;
    size_t offset, size;
    const struct ll_field *fields; /* of a nested record */
} ll_field;

/* clang-format off */
#define LL_MEMBER(type, member) (((type *)NULL)->member)
#define LL_FIELD_TYPE(value) _Generic((value), \
    uint16_t: LL_FIELD_U16, uint32_t: LL_FIELD_U32, uint64_t: LL_FIELD_U64, double: LL_FIELD_REAL, \
    bool: LL_FIELD_FLAG, const char *: LL_FIELD_STRING, char *: LL_FIELD_CHARS)
#define LL_FIELD_AS(name, type, member) \
    {name, LL_FIELD_TYPE(LL_MEMBER(type, member)), offsetof(type, member), sizeof LL_MEMBER(type, member), NULL}
#define LL_FIELD(type, member) LL_FIELD_AS(#member, type, member)
#define LL_NESTED_AS(name, type, member, fields) {name, LL_FIELD_RECORD, offsetof(type, member), 0, fields}
#define LL_NESTED(type, member, fields) LL_NESTED_AS(#member, type, member, fields)
#define LL_END_OF_FIELDS {NULL, LL_FIELD_RECORD, 0, 0, NULL}
/* clang-format on */

/* One field's or one column's value. */
typedef struct ll_value {
    enum {
        LL_VALUE_NONE,
        LL_VALUE_WHOLE,
        LL_VALUE_FLAG, /* in `whole` */
        LL_VALUE_REAL,
        LL_VALUE_TEXT
    } kind;
    uint64_t whole;
    double real;
    const char *text;
} ll_value;

static inline ll_value ll_whole(uint64_t whole)
{
    return (ll_value){.kind = LL_VALUE_WHOLE, .whole = whole};
}

static inline ll_value ll_text(const char *text)
{
    return (ll_value){.kind = text ? LL_VALUE_TEXT : LL_VALUE_NONE, .text = text};
}

/* No value for an empty text. */
static inline ll_value ll_text_if_any(const char *text)
{
    return ll_text(*text ? text : NULL);
}

static inline ll_value ll_flag(bool flag)
{
    return (ll_value){.kind = LL_VALUE_FLAG, .whole = flag};
}

/* No value unless it is finite. */
ll_value ll_real(double real);

/* `record` is the struct that holds the field. A text points into it. */
ll_value ll_field_value(const ll_field *field, const void *record);

/* Finds a field by its path, with a dot between the names of nested records: "ttft_ms.p99".
 * The result's offset counts from the start of the outermost struct. */
bool ll_field_find(const ll_field *fields, const char *path, ll_field *found);

#endif
