/* Strings and names: bounded building, forgiving comparison, and the nearest name to a misspelt one. */
#ifndef LL_BASE_TEXT_H
#define LL_BASE_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

/* Both cut what does not fit, and are then false. */
bool ll_copy(char *text, size_t size, const char *source);
LL_PRINTF(3) bool ll_append(char *text, size_t size, const char *format, ...);

/* Every `from` becomes `to`. */
void ll_replace(char *text, char from, char to);

bool ll_starts_with(const char *text, const char *prefix);
bool ll_ends_with(const char *text, const char *suffix);

typedef struct ll_item {
    char text[96];
} ll_item;

/* The text up to the next comma, without the spaces round it. Leaves `rest` NULL after the last. */
ll_item ll_take_item(const char **rest);

/* FNV-1a. Start from LL_HASH_SEED, or from an earlier hash to continue it. */
#define LL_HASH_SEED UINT64_C(0xcbf29ce484222325)
uint64_t ll_hash(uint64_t hash, const void *bytes, size_t size);

/* The length of the UTF-8 character that `text` starts with, or 0 if it is malformed. */
size_t ll_utf8_length(const char *text);

/* Equal but for letter case, and for _ in place of -. */
bool ll_same_name(const char *a, const char *b);

/* The names in a table, each `stride` bytes after the last. A NULL name is skipped. */
typedef struct ll_names {
    const char *const *first;
    size_t count, stride;
} ll_names;

/* Of an array of strings, and of an array of structs with a `name`. */
#define LL_NAME_LIST(list) ((ll_names){(list), sizeof(list) / sizeof *(list), sizeof *(list)})
#define LL_NAMES(table) ((ll_names){&(table)[0].name, sizeof(table) / sizeof *(table), sizeof *(table)})

const char *ll_name_at(ll_names names, size_t index);
/* The closest name, or NULL if none is close. */
const char *ll_name_nearest(ll_names names, const char *name);
/* Finds `name`. Otherwise the error says that it is an unknown `kind`, and gives the nearest or all. */
ll_status ll_name_find(ll_names names, const char *kind, const char *name, size_t *index, ll_error *error);

#endif
