/* Loading weights, a tile of whole rows at a time. */
#include "exec/loader.h"

#include <fcntl.h>
#include <math.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/size.h"
#include "exec/seeded.h"
#include "ops/half.h"

#define TILE_BYTES (4 * LL_MIB)

typedef struct loader {
    const ll_machine *machine;
    const ll_memory_plan *plan;
    char *source, *output; /* the tile as it is stored, and as the device takes it */
    uint64_t tile_bytes;
    ll_random random;
    ll_progress progress;
    uint64_t loaded_bytes;
} loader;

typedef struct tile {
    const ll_weight *weight;
    const ll_weight_part *part;
    const ll_stored_tensor *stored; /* or NULL */
    int file;
    uint64_t first_element; /* of this copy of the module, in that tensor */
    uint32_t first_row, rows;
} tile;

/* The module's rows from the tile's first to its last, with those between that it does not pick. */
static uint64_t span_of(const tile *t)
{
    return ll_picked_row(t->part->pick, t->first_row + t->rows - 1) -
           ll_picked_row(t->part->pick, t->first_row) + 1;
}

static ll_status read_at(const tile *t, char *to, uint64_t first_element, uint64_t elements, ll_error *error)
{
    const ll_stored_tensor *stored = t->stored;
    uint64_t offset = stored->offset + ll_elements_bytes(stored->format, t->first_element + first_element);
    for (uint64_t left = ll_elements_bytes(stored->format, elements); left > 0;) {
        ssize_t got = pread(t->file, to, left, (off_t)offset);
        if (got < 0)
            return LL_FAIL_ERRNO(error, "read", stored->path);
        if (got == 0)
            return LL_REFUSE(error, "%s: truncated: it ends inside %s", stored->path, stored->name);
        to += got, offset += (uint64_t)got, left -= (uint64_t)got;
    }
    return LL_OK;
}

static ll_status read_rows(const loader *l, const tile *t, ll_error *error)
{
    ll_format format = t->stored->format;
    uint64_t columns = t->weight->columns;
    uint64_t stride = t->part->module_columns;
    uint64_t first = ll_picked_row(t->part->pick, t->first_row);
    LL_TRY(read_at(t, l->source, first * stride, span_of(t) * stride, error));
    for (uint32_t row = 0; row < t->rows; row++) {
        uint64_t from = ll_picked_row(t->part->pick, t->first_row + row) - first;
        ll_convert(l->output + ll_elements_bytes(t->weight->format, row * columns), t->weight->format,
                   l->source + ll_elements_bytes(format, from * stride), format, columns);
    }
    return LL_OK;
}

/* The tile's rows lie in a band of the stored matrix's columns. */
static ll_status read_transposed(const loader *l, const tile *t, ll_error *error)
{
    ll_format format = t->stored->format;
    uint64_t columns = t->weight->columns;
    uint64_t span = span_of(t);
    uint64_t first = ll_picked_row(t->part->pick, t->first_row);
    for (uint64_t column = 0; column < columns; column++)
        LL_TRY(read_at(t, l->source + ll_elements_bytes(format, column * span),
                       column * t->part->module_rows + first, span, error));
    for (uint32_t row = 0; row < t->rows; row++) {
        uint64_t from = ll_picked_row(t->part->pick, t->first_row + row) - first;
        for (uint64_t column = 0; column < columns; column++)
            ll_store(l->output, t->weight->format, row * columns + column,
                     ll_load(l->source, format, column * span + from));
    }
    return LL_OK;
}

/* A matrix keeps the size of what passes through it, so that no layer overflows or fades to subnormals. */
static void draw_rows(loader *l, const tile *t)
{
    const ll_weight *weight = t->weight;
    bool vector = weight->role == LL_WEIGHT_GAIN || weight->role == LL_WEIGHT_BIAS;
    ll_fill_seeded(l->output, weight->format, (size_t)t->rows * weight->columns,
                   weight->role == LL_WEIGHT_GAIN ? 1 : 0, vector ? 0.1F : sqrtf(3 / (float)weight->columns),
                   &l->random);
}

static ll_status fill_tile(loader *l, const tile *t, ll_error *error)
{
    if (t->stored)
        return t->part->transposed ? read_transposed(l, t, error) : read_rows(l, t, error);
    if (t->weight->role == LL_WEIGHT_ROTARY)
        ll_rope_table(t->weight->rope, t->part->rows, t->weight->columns, t->first_row, t->rows,
                      (void *)l->output);
    else
        draw_rows(l, t);
    return LL_OK;
}

static ll_status load_tiles(loader *l, tile t, char **to, ll_error *error)
{
    uint64_t most_rows = l->tile_bytes / ll_elements_bytes(LL_F32, t.part->module_columns);
    for (; t.first_row < t.part->rows; t.first_row += t.rows) {
        t.rows = (uint32_t)ll_min(most_rows, t.part->rows - t.first_row);
        while (span_of(&t) > most_rows)
            t.rows /= 2;
        uint64_t bytes = ll_matrix_bytes(t.weight->format, t.rows, t.weight->columns);
        LL_TRY(fill_tile(l, &t, error));
        LL_TRY(ll_machine_upload(l->machine, *to, l->output, bytes, error));
        *to += bytes;
        l->loaded_bytes += bytes;
        ll_progress_report(l->progress, "loading", l->loaded_bytes,
                           l->plan->totals.stored + l->plan->totals.derived);
    }
    return LL_OK;
}

static ll_status load_part(loader *l, tile t, uint32_t copy, char **to, ll_error *error)
{
    const ll_weight_part *part = t.part;
    if (part->stored == LL_NONE)
        return load_tiles(l, t, to, error);
    t.stored = l->plan->graph.stored[part->stored + (part->stacked ? 0 : copy)];
    t.first_element = part->stacked ? (uint64_t)copy * part->module_rows * part->module_columns : 0;
    t.file = open(t.stored->path, O_RDONLY | O_CLOEXEC);
    if (t.file < 0)
        return LL_FAIL_ERRNO(error, "open", t.stored->path);
    ll_status status = load_tiles(l, t, to, error);
    close(t.file);
    return status;
}

static ll_status load_weight(loader *l, const ll_weight *weight, char *to, ll_error *error)
{
    for (uint32_t copy = 0; copy < weight->copies; copy++)
        for (uint32_t i = 0; i < weight->part_count; i++)
            LL_TRY(load_part(l, (tile){.weight = weight, .part = &weight->parts[i]}, copy, &to, error));
    return LL_OK;
}

ll_status ll_load_weights(const ll_machine *machine, const ll_memory_plan *plan, char *memory, uint64_t seed,
                          ll_progress progress, ll_error *error)
{
    const ll_graph *graph = &plan->graph;
    loader l = {
        .machine = machine, .plan = plan, .tile_bytes = TILE_BYTES, .random = {seed}, .progress = progress};
    for (uint32_t i = 0; i < graph->weight_count; i++)
        l.tile_bytes =
            ll_max(l.tile_bytes, ll_elements_bytes(LL_F32, graph->weights[i].parts[0].module_columns));
    /* Mapped, because malloc may keep what is freed, and it would then be measured as the run's. */
    l.source = mmap(NULL, 2 * l.tile_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (l.source == MAP_FAILED)
        return LL_NO_MEMORY(error);
    l.output = l.source + l.tile_bytes;
    ll_status status = LL_OK;
    for (uint32_t i = 0; status == LL_OK && i < graph->weight_count; i++)
        status = load_weight(&l, &graph->weights[i], memory + plan->layout.weights[i], error);
    munmap(l.source, 2 * l.tile_bytes);
    return status;
}
