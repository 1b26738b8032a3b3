/* Finding a checkpoint's files, and its tensors in them. */
#include "planner/checkpoint.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/array.h"
#include "base/input.h"
#include "base/json.h"
#include "base/path.h"
#include "base/size.h"
#include "planner/safetensors.h"

static ll_status add_path(void *argument, const char *path, ll_error *error)
{
    ll_checkpoint *checkpoint = argument;
    for (size_t i = checkpoint->path_count; i > 0; i--)
        if (strcmp(checkpoint->paths[i - 1], path) == 0)
            return LL_OK;
    if (!LL_RESERVE(checkpoint->paths, checkpoint->path_capacity, checkpoint->path_count + 1))
        return LL_NO_MEMORY(error);
    char *copy = strdup(path);
    if (!copy)
        return LL_NO_MEMORY(error);
    checkpoint->paths[checkpoint->path_count++] = copy;
    return LL_OK;
}

static ll_status add_shards(json_object *map, const char *folder, ll_checkpoint *checkpoint, ll_error *error)
{
    enum {
        MOST_SHARDS = 4096
    };
    if (!json_object_is_type(map, json_type_object))
        return LL_REFUSE(error, "the key weight_map is missing");
    struct json_object_iter entry;
    json_object_object_foreachC(map, entry)
    {
        if (!json_object_is_type(entry.val, json_type_string) ||
            strchr(json_object_get_string(entry.val), '/'))
            return LL_REFUSE(error, "%s is not mapped to a file of this folder", entry.key);
        LL_TRY(add_path(checkpoint, ll_path_join(folder, json_object_get_string(entry.val)).text, error));
        if (checkpoint->path_count > MOST_SHARDS)
            return LL_REFUSE(error, "it lists more than %d shards", MOST_SHARDS);
    }
    return LL_OK;
}

static ll_status read_index(const char *path, const char *folder, ll_checkpoint *checkpoint, ll_error *error)
{
    char *text = NULL;
    size_t length = 0;
    json_object *index = NULL;
    LL_TRY(ll_read_text(path, 256 * LL_MIB, &text, &length, error));
    ll_status status = ll_json_parse(text, length, path, 1, &index, error);
    if (status == LL_OK)
        status = ll_error_within(add_shards(ll_json_member(index, "weight_map"), folder, checkpoint, error),
                                 error, "%s", path);
    if (!ll_json_as_whole(ll_json_member(ll_json_member(index, "metadata"), "total_size"),
                          &checkpoint->index_bytes))
        checkpoint->index_bytes = 0;
    json_object_put(index);
    free(text);
    return status;
}

/* An index without any of its shards is what downloading only the small files leaves. */
static ll_status find_files(const char *folder, ll_checkpoint *checkpoint, bool *downloaded, ll_error *error)
{
    ll_path single = ll_path_join(folder, "model.safetensors");
    ll_path index = ll_path_join(folder, "model.safetensors.index.json");
    *downloaded = true;
    if (ll_path_exists(single.text))
        return add_path(checkpoint, single.text, error);
    if (!ll_path_exists(index.text))
        return ll_visit_folder(folder, "*.safetensors", add_path, checkpoint, error);
    LL_TRY(read_index(index.text, folder, checkpoint, error));
    *downloaded = false;
    for (size_t i = 0; i < checkpoint->path_count; i++)
        *downloaded |= ll_path_exists(checkpoint->paths[i]);
    return LL_OK;
}

static int by_name(const void *a, const void *b)
{
    return strcmp(((const ll_stored_tensor *)a)->name, ((const ll_stored_tensor *)b)->name);
}

ll_status ll_checkpoint_read(const char *folder, ll_checkpoint *checkpoint, ll_error *error)
{
    *checkpoint = (ll_checkpoint){0};
    bool downloaded = false;
    LL_TRY(find_files(folder, checkpoint, &downloaded, error));
    for (size_t i = 0; downloaded && i < checkpoint->path_count; i++)
        LL_TRY(ll_safetensors_read(checkpoint->paths[i], checkpoint, error));
    ll_stored_tensor *tensors = checkpoint->tensors;
    if (!tensors)
        return LL_OK;
    qsort(tensors, checkpoint->count, sizeof *tensors, by_name);
    for (size_t i = 1; i < checkpoint->count; i++)
        if (by_name(&tensors[i - 1], &tensors[i]) == 0)
            return LL_REFUSE(error, "%s is in both %s and %s", tensors[i].name, tensors[i - 1].path,
                             tensors[i].path);
    return LL_OK;
}

void ll_checkpoint_free(ll_checkpoint *checkpoint)
{
    for (size_t i = 0; i < checkpoint->path_count; i++)
        free(checkpoint->paths[i]);
    for (size_t i = 0; i < checkpoint->count; i++)
        free(checkpoint->tensors[i].name);
    free(checkpoint->paths);
    free(checkpoint->tensors);
    *checkpoint = (ll_checkpoint){0};
}

const ll_stored_tensor *ll_checkpoint_find(const ll_checkpoint *checkpoint, const char *prefix,
                                           const char *name)
{
    if (checkpoint->count == 0)
        return NULL;
    char full[256];
    snprintf(full, sizeof full, "%s%s", prefix, name);
    ll_stored_tensor key = {.name = full};
    const ll_stored_tensor *found =
        bsearch(&key, checkpoint->tensors, checkpoint->count, sizeof key, by_name);
    key.name = full + strlen(prefix);
    return found ? found : bsearch(&key, checkpoint->tensors, checkpoint->count, sizeof key, by_name);
}

bool ll_checkpoint_has_file(const ll_checkpoint *checkpoint, const char *path)
{
    for (size_t i = 0; i < checkpoint->path_count; i++)
        if (ll_path_same(checkpoint->paths[i], path))
            return true;
    return false;
}

static bool read_middle(const ll_stored_tensor *tensor, char *sample, size_t size)
{
    int file = open(tensor->path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    ssize_t got = pread(file, sample, size, (off_t)(tensor->offset + (tensor->bytes - size) / 2));
    close(file);
    return got == (ssize_t)size;
}

bool ll_stored_tensors_alike(const ll_stored_tensor *a, const ll_stored_tensor *b)
{
    char samples[2][16 * LL_KIB];
    size_t size = ll_min(a->bytes, sizeof *samples);
    return a->format == b->format && a->bytes == b->bytes && read_middle(a, samples[0], size) &&
           read_middle(b, samples[1], size) && memcmp(samples[0], samples[1], size) == 0;
}
