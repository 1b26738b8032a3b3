/* The end of a run on a GPU. */
#include "api/replay/gpu_run.h"

#include <math.h>

static ll_status refute(const ll_session *session, const ll_machine *machine, const char *failure,
                        ll_error *error)
{
    const ll_distribution unknown = {NAN, NAN, NAN, NAN};
    ll_results *result = session->results;
    ll_gpu_report_out_of_memory(&result->gpu, result->predicted.device_bytes, failure);
    result->executed = true;
    result->backend = machine->backend->name;
    result->machine = machine->info;
    result->measured.summary = (ll_summary){.busy_ms = NAN, .ttft_ms = unknown, .tpot_ms = unknown};
    result->relative_error = (ll_relative_error){NAN, NAN};
    result->repriced_ms = NAN;
    result->verdict = "refuted";
    ll_measurement measurement = {
        result->backend, result->machine.kernels,  result->measured.device_bytes, NAN,
        result->verdict, result->gpu.out_of_memory};
    return machine->info.emulated
               ? LL_OK
               : ll_store_save_measurement(session->store, result->run_id, &measurement, NULL, error);
}

ll_status ll_gpu_run_end(const ll_session *session, const ll_machine *machine, uint64_t event_ns,
                         ll_status status, ll_error *error)
{
    ll_results *result = session->results;
    if (!ll_machine_is_gpu(machine) || (status != LL_OK && status != LL_DOES_NOT_FIT))
        return status;
    ll_error failure = error ? *error : (ll_error){""};
    if (result->measured.device_bytes < machine->users.driver_bytes)
        result->measured.device_bytes = machine->users.driver_bytes;
    LL_TRY(ll_gpu_report_make(machine, result->measured.device_bytes, event_ns, &result->gpu, error));
    return status == LL_OK ? LL_OK : refute(session, machine, failure.message, error);
}
