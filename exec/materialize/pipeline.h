/* Running the tiles. Each in flight has a thread, so one is read or written while the other is encoded. */
#ifndef LL_EXEC_MATERIALIZE_PIPELINE_H
#define LL_EXEC_MATERIALIZE_PIPELINE_H

#include "base/progress.h"
#include "exec/materialize/shards.h"
#include "ops/encoder.h"

/* Fills the shards. `report` is counted from what is read and written, and `distortions`, which start as
 * zeros, get each piece's. */
ll_status ll_run_tiles(const ll_shards *shards, ll_progress progress, ll_materialization_report *report,
                       ll_distortion *distortions, ll_error *error);

#endif
