/* Growing arrays. */
#include "base/array.h"

#include <string.h>

#include "base/size.h"

bool ll_reserve(void *pointer_to_items, size_t *capacity, size_t count, size_t item_size)
{
    if (count <= *capacity)
        return true;
    size_t grown = ll_max(ll_max(count, 16), ll_mul(*capacity, 2));
    void *items = NULL;
    memcpy(&items, pointer_to_items, sizeof items);
    items = reallocarray(items, grown, item_size);
    if (!items)
        return false;
    memcpy(pointer_to_items, &items, sizeof items);
    *capacity = grown;
    return true;
}
