/* Guarding the inputs. */
#include "api/outputs.h"

static const char *role_of(const char *path, const ll_options *options, const ll_workload *workload)
{
    if (ll_path_same(path, options->db))
        return "the store";
    if (ll_path_exists(path) && ll_path_same(path, options->device))
        return "the device file";
    if (options->from && ll_path_same(path, options->from))
        return "the table";
    if (!workload)
        return NULL;
    if (ll_path_same(path, workload->config_path.text))
        return "the model's config";
    return ll_checkpoint_has_file(&workload->checkpoint, path) ? "the model's weights" : NULL;
}

ll_status ll_check_output(const ll_options *options, const char *flag, const ll_workload *workload,
                          ll_error *error)
{
    const char *path = ll_options_given(options, flag);
    const char *role = path ? role_of(path, options, workload) : NULL;
    return role ? LL_REFUSE(error, "--%s %.800s would replace %s", flag, path, role) : LL_OK;
}
