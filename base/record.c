/* Reading a struct through its description. */
#include "base/record.h"

#include <math.h>
#include <string.h>

#include "base/text.h"

ll_value ll_real(double real)
{
    return (ll_value){.kind = isfinite(real) ? LL_VALUE_REAL : LL_VALUE_NONE, .real = real};
}

ll_value ll_field_value(const ll_field *field, const void *record)
{
    const void *member = (const char *)record + field->offset;
    switch (field->type) {
    case LL_FIELD_U16:
        return ll_whole(*(const uint16_t *)member);
    case LL_FIELD_U32:
        return ll_whole(*(const uint32_t *)member);
    case LL_FIELD_U64:
        return ll_whole(*(const uint64_t *)member);
    case LL_FIELD_REAL:
        return ll_real(*(const double *)member);
    case LL_FIELD_FLAG:
        return ll_flag(*(const bool *)member);
    case LL_FIELD_STRING:
        return ll_text(*(const char *const *)member);
    case LL_FIELD_CHARS:
        return ll_text(member);
    case LL_FIELD_RECORD:
        break;
    }
    return ll_text(NULL);
}

bool ll_field_find(const ll_field *fields, const char *path, ll_field *found)
{
    size_t offset = 0;
    for (const ll_field *field = fields; field->name;) {
        if (!field->fields && strcmp(path, field->name) == 0) {
            *found = *field;
            found->offset += offset;
            return true;
        }
        if (field->fields && ll_starts_with(path, field->name) && path[strlen(field->name)] == '.') {
            path += strlen(field->name) + 1;
            offset += field->offset;
            field = field->fields;
        } else {
            field++;
        }
    }
    return false;
}
