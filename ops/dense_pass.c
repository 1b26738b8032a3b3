/* Adding up dense-pass reports. */
#include "ops/dense_pass.h"

#include "base/size.h"

void ll_dense_pass_set_peaks(ll_dense_pass_report *report, uint64_t host_layers, uint64_t host_bytes,
                             uint64_t device_layers, uint64_t device_bytes)
{
    report->peak_host_layers = host_layers;
    report->peak_host_bytes = host_bytes;
    report->peak_device_layers = device_layers;
    report->peak_device_bytes = device_bytes;
}

static void accumulate_cache(ll_cache_activity *total, const ll_cache_activity *delta)
{
    total->requests = ll_add(total->requests, delta->requests);
    total->hits = ll_add(total->hits, delta->hits);
    total->misses = ll_add(total->misses, delta->misses);
    total->evictions = ll_add(total->evictions, delta->evictions);
    total->evicted_bytes = ll_add(total->evicted_bytes, delta->evicted_bytes);
}

void ll_dense_pass_accumulate(ll_dense_pass_report *total, const ll_dense_pass_report *delta)
{
    total->forwards = ll_add(total->forwards, delta->forwards);
    accumulate_cache(&total->host_cache, &delta->host_cache);
    accumulate_cache(&total->device_cache, &delta->device_cache);
    ll_dense_pass_set_peaks(total, ll_max(total->peak_host_layers, delta->peak_host_layers),
                            ll_max(total->peak_host_bytes, delta->peak_host_bytes),
                            ll_max(total->peak_device_layers, delta->peak_device_layers),
                            ll_max(total->peak_device_bytes, delta->peak_device_bytes));
    total->disk_to_host_bytes = ll_add(total->disk_to_host_bytes, delta->disk_to_host_bytes);
    total->disk_to_device_bytes = ll_add(total->disk_to_device_bytes, delta->disk_to_device_bytes);
    total->host_to_device_bytes = ll_add(total->host_to_device_bytes, delta->host_to_device_bytes);
}

void ll_dense_passes_add(ll_dense_passes *passes, const ll_step *step, const ll_dense_pass_report *forward)
{
    bool decodes = true;
    for (const ll_sequence *s = step->sequences; s < step->sequences + step->sequence_count; s++)
        decodes &= s->context > 0 && s->outputs && s->new_tokens == 1 + s->drafts;
    ll_dense_pass_accumulate(decodes ? &passes->decode : &passes->prefill, forward);
}
