/* A machine. */
#include "exec/machine.h"

ll_status ll_machine_open(const ll_backend *backend, const ll_backend_settings *settings, ll_machine *machine,
                          ll_error *error)
{
    ll_context *context = NULL;
    *machine = (ll_machine){.backend = backend};
    LL_TRY(backend->open(settings, &context, &machine->info, error));
    machine->context = context;
    return LL_OK;
}

void ll_machine_close(ll_machine *machine)
{
    if (machine->context)
        machine->backend->close(machine->context);
    machine->context = NULL;
}

ll_status ll_machine_dispatch(const ll_machine *machine, const ll_batch_link *batch, const ll_step *step,
                              const ll_launch *launches, size_t launch_count, ll_error *error)
{
    uint64_t bytes = ll_batch_pack(&batch->host, step, batch->limits.block_size);
    LL_TRY(ll_machine_upload(machine, batch->device.sequences, batch->host.sequences, bytes, error));
    ll_dispatch dispatch = {launches, launch_count, ll_step_rows(step), step->sequence_count, batch->device};
    return machine->backend->dispatch(machine->context, &dispatch, error);
}
