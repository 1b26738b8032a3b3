/* Offering files, and deciding among them by their names. */
#include "planner/sources/gguf_choice.h"

#include <string.h>

#include "base/text.h"
#include "planner/sources/gguf.h"
#include "planner/sources/head.h"

/* Whether the stem ends with `wanted`, as whole words. */
static bool is_wanted(const char *path, size_t stem_length, const char *wanted)
{
    size_t length = strlen(wanted);
    if (length == 0 || strcasecmp(ll_path_name(path), wanted) == 0)
        return true;
    const char *tail = length <= stem_length ? path + stem_length - length : NULL;
    return tail && strncasecmp(tail, wanted, length) == 0 && (tail == path || strchr("-_./", tail[-1]));
}

/* An mmproj file is a vision tower, and an imatrix one is statistics. */
void ll_gguf_offer(ll_gguf_choice *choice, const char *path)
{
    ll_gguf_split split = ll_gguf_split_of(path);
    const char *name = ll_path_name(path);
    if (!ll_gguf_has_suffix(path) || split.part > 1 || strcasestr(name, "mmproj") ||
        ll_starts_with(name, "imatrix"))
        return;
    ll_append(choice->offered, sizeof choice->offered, "%s%s", choice->models++ ? ", " : "", name);
    if (is_wanted(path, (size_t)split.stem_length, choice->wanted) && choice->matches++ == 0)
        ll_copy(choice->chosen.text, sizeof choice->chosen.text, path);
}

static ll_status offer_file(void *choice, const char *path, ll_error *error)
{
    ll_path file = {""};
    (void)error;
    size_t length = strlen(path) - (ll_ends_with(path, LL_HEAD_SUFFIX) ? strlen(LL_HEAD_SUFFIX) : 0);
    ll_append(file.text, sizeof file.text, "%.*s", (int)length, path);
    ll_gguf_offer(choice, file.text);
    return LL_OK;
}

static ll_status offer_entry(void *choice, const char *path, ll_error *error)
{
    if (!ll_path_is_folder(path))
        return offer_file(choice, path, error);
    ll_visit_folder(path, "*", offer_file, choice, NULL); /* one that cannot be read offers nothing */
    return LL_OK;
}

ll_status ll_gguf_offer_folder(ll_gguf_choice *choice, const char *folder, ll_error *error)
{
    return ll_visit_folder(folder, "*", offer_entry, choice, error);
}

ll_status ll_gguf_decide(const ll_gguf_choice *choice, const char *place, const char *how, ll_error *error)
{
    if (choice->matches == 1)
        return LL_OK;
    if (choice->models == 0)
        return LL_REFUSE(error, "%.400s has %s", place,
                         *choice->wanted ? "no GGUF file" : "no config.json, and no GGUF file");
    return LL_REFUSE(error, "%.300s has %s GGUF model%s%.60s; %s: %s", place,
                     choice->matches ? "more than one" : "no", *choice->wanted ? " called " : "",
                     choice->wanted, how, choice->offered);
}
