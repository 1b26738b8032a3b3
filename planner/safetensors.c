/* The header of one safetensors file: its length in 8 little-endian bytes, then JSON, then the data. */
#include "planner/safetensors.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "base/array.h"
#include "base/json.h"
#include "base/size.h"

enum {
    LENGTH_BYTES = 8,
    MOST_HEADER_BYTES = 100000000 /* the format's own limit */
};

static ll_format format_of(const char *dtype)
{
    for (ll_format format = LL_F32; ll_format_is_float(format); format++)
        if (ll_same_name(dtype, ll_format_name(format)))
            return format;
    return LL_FORMAT_NONE;
}

static bool read_wholes(json_object *array, uint64_t *values, uint32_t most, uint32_t *count)
{
    if (!json_object_is_type(array, json_type_array) || json_object_array_length(array) > most)
        return false;
    *count = (uint32_t)json_object_array_length(array);
    for (uint32_t i = 0; i < *count; i++)
        if (!ll_json_as_whole(json_object_array_get_idx(array, i), &values[i]))
            return false;
    return true;
}

static ll_status read_tensor(json_object *entry, uint64_t data_start, ll_stored_tensor *tensor,
                             ll_error *error)
{
    ll_json_reader reader = {entry, LL_OK, error};
    ll_json_require(&reader, "dtype");
    ll_copy(tensor->dtype, sizeof tensor->dtype, ll_json_text(&reader, "dtype", ""));
    LL_TRY(reader.status);
    uint64_t range[2] = {0, 0};
    uint32_t ends = 0;
    if (!read_wholes(ll_json_member(entry, "shape"), tensor->shape, LL_MOST_RANK, &tensor->rank))
        return LL_REFUSE(error, "its shape is not a list of at most %d sizes", LL_MOST_RANK);
    if (!read_wholes(ll_json_member(entry, "data_offsets"), range, 2, &ends) || ends != 2 ||
        range[0] > range[1])
        return LL_REFUSE(error, "its data_offsets are not a start and an end");
    tensor->format = format_of(tensor->dtype);
    tensor->offset = ll_add(data_start, range[0]);
    tensor->bytes = range[1] - range[0];

    uint64_t elements = 1;
    for (uint32_t i = 0; i < tensor->rank; i++)
        elements = ll_mul(elements, tensor->shape[i]);
    uint64_t bytes = ll_elements_bytes(tensor->format, elements);
    if (elements == LL_OVERFLOW || bytes == LL_OVERFLOW)
        return LL_REFUSE(error, "its size overflows 64 bits");
    if (tensor->format != LL_FORMAT_NONE && bytes != tensor->bytes)
        return LL_REFUSE(error, "its shape takes %" PRIu64 " bytes, but its data_offsets span %" PRIu64,
                         bytes, tensor->bytes);
    return LL_OK;
}

static int by_offset(const void *a, const void *b)
{
    const ll_stored_tensor *first = a;
    const ll_stored_tensor *second = b;
    int order = ll_compare(first->offset, second->offset);
    return order ? order : ll_compare(first->bytes, second->bytes);
}

static ll_status check_extents(ll_stored_tensor *tensors, size_t count, uint64_t file_bytes, ll_error *error)
{
    qsort(tensors, count, sizeof *tensors, by_offset);
    uint64_t end = 0;
    for (size_t i = 0; i < count; i++) {
        if (tensors[i].offset < end)
            return LL_REFUSE(error, "the data of %s and %s overlap", tensors[i - 1].name, tensors[i].name);
        end = ll_add(tensors[i].offset, tensors[i].bytes);
    }
    if (end > file_bytes)
        return LL_REFUSE(error,
                         "truncated: it has %" PRIu64 " bytes, and its header describes %" PRIu64
                         "; download it again",
                         file_bytes, end);
    return LL_OK;
}

static ll_status read_tensors(json_object *header, const char *path, uint64_t data_start, uint64_t file_bytes,
                              ll_checkpoint *checkpoint, ll_error *error)
{
    size_t first = checkpoint->count;
    struct json_object_iter entry;
    json_object_object_foreachC(header, entry)
    {
        if (strcmp(entry.key, "__metadata__") == 0)
            continue;
        if (!LL_RESERVE(checkpoint->tensors, checkpoint->capacity, checkpoint->count + 1))
            return LL_NO_MEMORY(error);
        ll_stored_tensor *tensor = &checkpoint->tensors[checkpoint->count++];
        *tensor = (ll_stored_tensor){.name = strdup(entry.key), .path = path};
        if (!tensor->name)
            return LL_NO_MEMORY(error);
        LL_TRY(ll_error_within(read_tensor(entry.val, data_start, tensor, error), error, "%s", entry.key));
    }
    if (checkpoint->count == first)
        return LL_REFUSE(error, "it holds no tensors");
    return check_extents(checkpoint->tensors + first, checkpoint->count - first, file_bytes, error);
}

static ll_status read_length(FILE *file, uint64_t file_bytes, uint64_t *length, ll_error *error)
{
    unsigned char bytes[LENGTH_BYTES];
    if (fread(bytes, 1, sizeof bytes, file) != sizeof bytes)
        return LL_REFUSE(error, "truncated: it has only %" PRIu64 " bytes; download it again", file_bytes);
    if (memcmp(bytes, "version ", sizeof bytes) == 0)
        return LL_REFUSE(error, "this is a Git LFS pointer, not the weights; run git lfs pull");
    *length = 0;
    for (size_t i = sizeof bytes; i > 0; i--)
        *length = *length << 8 | bytes[i - 1];
    if (*length > MOST_HEADER_BYTES)
        return LL_REFUSE(error, "not a safetensors file: its header would take %" PRIu64 " bytes", *length);
    if (*length + LENGTH_BYTES > file_bytes)
        return LL_REFUSE(error, "truncated: it ends inside its header; download it again");
    return LL_OK;
}

static ll_status read_header(FILE *file, const char *path, ll_checkpoint *checkpoint, ll_error *error)
{
    struct stat info;
    uint64_t length = 0;
    if (fstat(fileno(file), &info) != 0)
        return LL_FAIL_ERRNO(error, "read", "it");
    LL_TRY(read_length(file, (uint64_t)info.st_size, &length, error));
    char *text = calloc(length + 1, 1);
    if (!text)
        return LL_NO_MEMORY(error);
    json_object *header = NULL;
    ll_status status =
        fread(text, 1, length, file) == length ? LL_OK : LL_FAIL_ERRNO(error, "read", "its header");
    if (status == LL_OK)
        status = ll_json_parse(text, length, "header", 1, &header, error);
    if (status == LL_OK)
        status = read_tensors(header, path, LENGTH_BYTES + length, (uint64_t)info.st_size, checkpoint, error);
    json_object_put(header);
    free(text);
    return status;
}

ll_status ll_safetensors_read(const char *path, ll_checkpoint *checkpoint, ll_error *error)
{
    FILE *file = fopen(path, "rbe");
    if (!file)
        return LL_FAIL_ERRNO(error, "open", path);
    ll_status status = read_header(file, path, checkpoint, error);
    fclose(file);
    return ll_error_within(status, error, "%s", path);
}
