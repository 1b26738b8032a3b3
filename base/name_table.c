/* Open addressing, with the slots at most half full. */
#include "base/name_table.h"

#include <string.h>

#include "base/array.h"
#include "base/text.h"

enum {
    FIRST_SLOTS = 64
};

/* The slot that holds the name, or the empty one that would. */
static uint32_t *slot_of(const ll_name_table *table, const char *name)
{
    size_t mask = table->slot_count - 1;
    size_t i = ll_hash(LL_HASH_SEED, name, strlen(name)) & mask;
    while (table->slots[i] && strcmp(table->names[table->slots[i] - 1], name) != 0)
        i = (i + 1) & mask;
    return &table->slots[i];
}

static bool make_room(ll_name_table *table)
{
    if (table->count == LL_NO_NAME || !LL_RESERVE(table->names, table->capacity, table->count + 1))
        return false;
    if (table->count < table->slot_count / 2)
        return true;
    size_t slot_count = table->slot_count ? 2 * table->slot_count : FIRST_SLOTS;
    uint32_t *slots = ll_array(slot_count, sizeof *slots);
    if (!slots)
        return false;
    free(table->slots);
    table->slots = slots;
    table->slot_count = slot_count;
    for (uint32_t i = 0; i < table->count; i++)
        *slot_of(table, table->names[i]) = i + 1;
    return true;
}

uint32_t ll_name_table_find(const ll_name_table *table, const char *name)
{
    return table->count ? *slot_of(table, name) - 1 : LL_NO_NAME;
}

ll_status ll_name_table_add(ll_name_table *table, const char *name, uint32_t *index, ll_error *error)
{
    if (!make_room(table))
        return LL_NO_MEMORY(error);
    uint32_t *slot = slot_of(table, name);
    if (!*slot) {
        table->names[table->count] = strdup(name);
        if (!table->names[table->count])
            return LL_NO_MEMORY(error);
        *slot = ++table->count;
    }
    *index = *slot - 1;
    return LL_OK;
}

void ll_name_table_free(ll_name_table *table)
{
    for (uint32_t i = 0; i < table->count; i++)
        free(table->names[i]);
    free(table->names);
    free(table->slots);
    *table = (ll_name_table){0};
}
