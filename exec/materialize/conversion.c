/* Listing the pieces. The model's graph says which weights a format takes, so `plan` and this agree. */
#include "exec/materialize/conversion.h"

#include <string.h>

#include "base/array.h"
#include "base/size.h"
#include "base/text.h"
#include "exec/materialize/tiles.h"
#include "planner/models/decoder.h"

typedef struct listing {
    ll_conversion *conversion;
    const ll_graph *graph;
    bool *taken;  /* for each tensor of the checkpoint */
    bool copying; /* which of the two kinds of piece is being listed */
    bool failed;
} listing;

static void add(listing *l, ll_piece piece)
{
    ll_conversion *c = l->conversion;
    if (piece.source.tensor)
        l->taken[piece.source.tensor - c->workload->checkpoint.tensors] = true;
    if (piece.copied != l->copying)
        return;
    l->failed |= !LL_RESERVE(c->pieces, c->capacity, c->count + 1);
    if (!l->failed)
        c->pieces[c->count++] = piece;
    c->copied_bytes += piece.copied ? piece.rows * piece.source.row_bytes : 0;
}

static bool same_text(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

/* Several parts, even of different weights, may pick their rows from one module. */
static bool comes_earlier(const ll_graph *graph, const ll_weight *weight, const ll_weight_part *part)
{
    for (const ll_weight *other = weight; other->layer == weight->layer || other->role == LL_WEIGHT_ROTARY;
         other--) {
        const ll_weight_part *end = other == weight ? part : other->parts + other->part_count;
        for (const ll_weight_part *earlier = other->parts; other->role == weight->role && earlier < end;
             earlier++)
            if (same_text(earlier->within, part->within) && same_text(earlier->module, part->module))
                return true;
        if (other == graph->weights)
            break;
    }
    return false;
}

static ll_piece piece_of(const listing *l, const ll_weight *weight, const ll_weight_part *part, uint32_t copy)
{
    ll_piece piece = {.from = l->conversion->workload->model.format,
                      .to = l->conversion->format,
                      .rows = part->module_rows,
                      .columns = part->module_columns,
                      .layer = weight->layer,
                      .expert = weight->role == LL_WEIGHT_EXPERTS || part->stacked ? copy : LL_NONE,
                      .within = part->within,
                      .module = part->module};
    if (part->stored != LL_NONE) {
        piece.source = ll_stored_rows_of(ll_graph_stored(l->graph, part, copy), part, copy);
        piece.source.pick = (ll_row_pick){0};
        piece.from = piece.source.tensor->format;
    }
    piece.source.row_bytes = ll_elements_bytes(piece.from, piece.columns);
    return piece;
}

/* A float format keeps each tensor's name and shape, so a row is a row as it is stored. A vector is one. */
static void add_floats(listing *l, const ll_weight *weight, const ll_weight_part *part)
{
    for (uint32_t copy = 0; copy < (part->stacked ? 1 : weight->copies); copy++) {
        ll_piece piece = piece_of(l, weight, part, copy);
        if (part->transposed || piece.columns == 1) {
            piece.rows = part->module_columns;
            piece.columns = part->module_rows;
        }
        piece.rows *= part->stacked ? weight->copies : 1;
        piece.source =
            (ll_stored_rows){piece.source.tensor, .row_bytes = ll_elements_bytes(piece.from, piece.columns)};
        piece.module = piece.source.tensor ? NULL : piece.module;
        add(l, piece);
    }
}

/* Quantized checkpoints have a module for each expert, and for its gate apart from the rest. */
static void add_expert(listing *l, const ll_weight *weight, ll_piece piece)
{
    const ll_mlp_names *names = &l->conversion->workload->model.names.experts;
    bool is_down = strcmp(piece.module, "down_proj") == 0;
    if (!is_down && names->gate) {
        piece.rows /= 2;
        piece.module = names->gate;
        piece.source.pick = weight->parts[0].pick;
        add(l, piece);
        piece.source.pick =
            weight->part_count > 1 ? weight->parts[1].pick : (ll_row_pick){.first = (uint32_t)piece.rows};
        piece.shares_factor = true;
    }
    piece.module = is_down ? names->down : names->up;
    add(l, piece);
}

/* The layouts for 8 bits allow a short last group, and those for 4 do not. */
static bool divides(ll_format format, uint64_t columns)
{
    return ll_format_bits(format) == 8 || columns % ll_format_scaling(format, columns).columns == 0;
}

static void add_quantized(listing *l, const ll_weight *weight)
{
    bool chosen = weight->format == l->conversion->format;
    bool converts = chosen && divides(weight->format, weight->columns);
    for (uint32_t copy = 0; copy < weight->copies; copy++)
        for (uint32_t i = 0, added = 0; i < weight->part_count; i++) {
            const ll_weight_part *part = &weight->parts[i];
            if (comes_earlier(l->graph, weight, part))
                continue;
            ll_piece piece = piece_of(l, weight, part, copy);
            piece.shares_factor = added++ > 0;
            piece.copied = !converts;
            piece.to = converts ? piece.to : piece.from;
            l->conversion->ragged += chosen && !converts && l->copying;
            if (part->stacked)
                add_expert(l, weight, piece);
            else if (converts || !piece.source.tensor)
                add(l, piece);
        }
}

static void add_weights(listing *l)
{
    bool floats = ll_format_is_float(l->conversion->format);
    for (const ll_weight *weight = l->graph->weights; weight < l->graph->weights + l->graph->weight_count;
         weight++) {
        if (weight->role == LL_WEIGHT_ROTARY)
            continue;
        if (!floats)
            add_quantized(l, weight);
        for (const ll_weight_part *part = weight->parts; floats && part < weight->parts + weight->part_count;
             part++)
            if (!comes_earlier(l->graph, weight, part))
                add_floats(l, weight, part);
    }
}

/* Moves the layer's piece of this module up to follow `first`, whose factor it then shares. */
static void join(ll_piece *first, const ll_piece *end, const char *module)
{
    for (ll_piece *other = first + 1; other < end && other->layer == first->layer; other++) {
        if (!same_text(other->module, module))
            continue;
        ll_piece second = *other;
        second.shares_factor = true;
        memmove(first + 2, first + 1, (size_t)(other - first - 1) * sizeof second);
        first[1] = second;
    }
}

/* vLLM multiplies by each of these pairs as one matrix, though our graph does not. */
static void join_pairs(ll_conversion *c)
{
    static const char *const pairs[][2] = {{"in_proj_qkv", "in_proj_z"}, {"q_a_proj", "kv_a_proj_with_mqa"}};
    for (ll_piece *first = c->pieces, *end = first + c->count; first < end; first++)
        for (size_t i = 0; i < LL_COUNT(pairs); i++)
            if (same_text(first->module, pairs[i][0]))
                join(first, end, pairs[i][1]);
}

/* Whatever no weight took is copied, as a column of its elements. */
static void add_the_rest(listing *l)
{
    const ll_checkpoint *checkpoint = &l->conversion->workload->checkpoint;
    for (size_t i = 0; i < checkpoint->count; i++) {
        const ll_stored_tensor *tensor = &checkpoint->tensors[i];
        uint64_t size = ll_max(ll_elements_bytes(tensor->format, 1), 1);
        if (!l->taken[i])
            add(l, (ll_piece){.source = {tensor, .row_bytes = size},
                              .from = tensor->format,
                              .to = tensor->format,
                              .copied = true,
                              .rows = tensor->bytes / size,
                              .columns = 1});
    }
}

static ll_status list_pieces(ll_conversion *c, const ll_graph *graph, ll_error *error)
{
    listing l = {c, graph, ll_array(c->workload->checkpoint.count, sizeof(bool)), false, false};
    if (!l.taken)
        return LL_NO_MEMORY(error);
    add_weights(&l);
    if (c->format == LL_NVFP4 && c->pieces)
        join_pairs(c);
    l.copying = true;
    add_weights(&l);
    add_the_rest(&l);
    free(l.taken);
    return l.failed ? LL_NO_MEMORY(error) : ll_share_ceiling(c, error);
}

ll_status ll_conversion_make(const ll_workload *workload, ll_format format, uint64_t ceiling_bytes,
                             ll_conversion *conversion, ll_error *error)
{
    *conversion = (ll_conversion){.workload = workload, .format = format, .ceiling_bytes = ceiling_bytes};
    ll_graph graph;
    ll_graph_settings whole_model = {.weights = format,
                                     .activations = LL_F32,
                                     .cache = LL_F32,
                                     .state = LL_F32,
                                     .convolution_state = LL_F32,
                                     .ranks = 1,
                                     .data_ranks = 1,
                                     .expert_ranks = 1,
                                     .stages = 1,
                                     .vocabulary_multiple = 1,
                                     .length = 1,
                                     .block_size = 1};
    ll_status status = ll_decoder_graph(workload, &whole_model, &graph, error);
    if (status == LL_OK)
        status = list_pieces(conversion, &graph, error);
    ll_graph_free(&graph);
    return status;
}

void ll_conversion_free(ll_conversion *conversion)
{
    free(conversion->pieces);
    conversion->pieces = NULL;
}

ll_piece_name ll_piece_name_of(const ll_conversion *conversion, const ll_piece *piece)
{
    const ll_model *model = &conversion->workload->model;
    const char *prefix = piece->source.tensor ? model->stored_prefix : model->names.prefix;
    ll_piece_name name = {""};
    if (piece->module)
        ll_copy(
            name.text, sizeof name.text,
            ll_module_name_of(model, prefix, piece->layer, piece->within, piece->expert, piece->module).text);
    else if (piece->source.tensor)
        ll_copy(name.text, sizeof name.text, piece->source.tensor->name);
    return name;
}
