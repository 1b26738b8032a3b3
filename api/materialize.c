/* From options to a conversion. */
#include "api/materialize.h"

ll_status ll_materialize_from_options(const ll_options *options, ll_materialization *result, ll_error *error)
{
    if (!options->workload)
        return LL_REFUSE(error, "name a checkpoint: its folder, or a hub id");
    if (options->plan.weights == LL_FORMAT_NONE)
        return LL_REFUSE(
            error,
            "name the format with --weights: f32, f16, bf16, fp8, fp8-block, int8, int4, nvfp4 or mxfp4");
    ll_materialize_settings settings = {
        .format = options->plan.weights,
        .working_set_bytes = options->working_set_bytes,
        .shard_bytes = options->shard_bytes,
        .folder = options->out,
        .dry_run = options->dry_run,
        .overwrite = options->overwrite,
    };
    ll_workload workload;
    ll_status status = ll_workload_open(options->workload, &workload, error);
    if (status == LL_OK)
        status = ll_materialize(&workload, &settings, options->progress, result, error);
    ll_workload_free(&workload);
    return status;
}
