/* Cutting pieces into tiles under the ceiling. A tile is whole rows, and costs its source plus its output. */
#ifndef LL_EXEC_MATERIALIZE_TILES_H
#define LL_EXEC_MATERIALIZE_TILES_H

#include "exec/materialize/conversion.h"

typedef enum ll_tile_pass {
    LL_ENCODE,          /* the tile holds every weight that its scales depend on */
    LL_SURVEY,          /* it does not: it is read once for its peaks, */
    LL_ENCODE_SURVEYED, /* and again when the other tiles that share them have been */
    LL_COPY
} ll_tile_pass;

typedef struct ll_tile_task {
    const ll_piece *piece;
    ll_tile_pass pass;
    bool leads; /* the first of its pass among those that share peaks */
    uint64_t first_row, rows;
    uint64_t source_bytes, element_bytes, scale_bytes;
} ll_tile_task;

/* Whether every tile before it must be retired first. */
static inline bool ll_tile_waits(const ll_tile_task *tile)
{
    return tile->pass == LL_ENCODE_SURVEYED && tile->leads;
}

/* Sets the tiles in flight, or refuses the ceiling. */
ll_status ll_share_ceiling(ll_conversion *conversion, ll_error *error);

typedef ll_status ll_tile_fn(void *argument, const ll_tile_task *tile, ll_error *error);
/* In order, until one fails. */
ll_status ll_visit_tiles(const ll_conversion *conversion, ll_tile_fn *visit, void *argument, ll_error *error);

/* Raises the report's three largest sizes to a tile's. */
void ll_report_tile_sizes(ll_materialization_report *report, uint64_t source_bytes, uint64_t output_bytes);
ll_materialization_report ll_predict_report(const ll_conversion *conversion);

#endif
