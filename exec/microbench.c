/* Microbenchmarks. A model never meets the same weights twice in a step, so every launch takes the next
 * stretch of a ring that is far larger than any cache. */
#include "exec/microbench.h"

#include <math.h>

#include "base/array.h"
#include "base/clock.h"
#include "base/size.h"
#include "base/statistics.h"
#include "exec/seeded.h"

#define MOST_RING_BYTES (768 * LL_MIB)
#define LEAST_RING_BYTES (64 * LL_MIB)
#define DISPATCH_NS 6e6       /* long enough that waking the threads does not count */
#define LONGEST_LAUNCH_NS 2e8 /* a probe that would take longer is left out */

enum {
    MOST_LAUNCHES = 256,
    MOST_ROUNDS = 32
};

typedef struct bench {
    const ll_machine *machine;
    ll_probe probes[LL_MOST_PROBES];
    size_t probe_count;
    double times_ns[LL_MOST_PROBES][MOST_ROUNDS];
    size_t rounds[LL_MOST_PROBES];
    double flops_per_ns[LL_WORK_CLASS_COUNT]; /* of the latest probe of each class */
    ll_launch launches[MOST_LAUNCHES];

    /* On the device, in this order: the ring, an input, an output, the workspace and the batch. */
    void *memory;
    uint64_t bytes, ring_bytes, tensor_bytes, workspace_bytes;
    uint64_t ring_at;
    ll_batch_link batch;
    ll_sequence *sequences;
    uint32_t *blocks; /* 0, 1, 2 and so on */
} bench;

static void size_memory(bench *b)
{
    b->batch.limits = ll_probe_limits(b->probes, b->probe_count);
    for (const ll_probe *probe = b->probes; probe < b->probes + b->probe_count; probe++) {
        uint64_t elements =
            ll_max(probe->op.input_width, probe->op.output_width) * probe->sequences * probe->new_tokens;
        uint64_t workspace = ll_op_workspace_bytes(&probe->op, &b->batch.limits, b->machine->info.processor);
        b->tensor_bytes = ll_max(b->tensor_bytes, ll_round_up(ll_elements_bytes(LL_F32, elements), LL_MIB));
        b->workspace_bytes = ll_max(b->workspace_bytes, ll_round_up(workspace, LL_ALIGNMENT));
    }
    b->ring_bytes = ll_round_up(
        ll_min(ll_max(b->machine->info.available_bytes / 4, LEAST_RING_BYTES), MOST_RING_BYTES), LL_MIB);
    b->bytes = b->ring_bytes + 2 * b->tensor_bytes + b->workspace_bytes + ll_batch_bytes(&b->batch.limits);
}

/* Zeros would draw less power, and so run faster, than real data. These are ordinary in every format. */
static ll_status fill_with_noise(const bench *b, ll_error *error)
{
    uint16_t *noise = malloc(LL_MIB);
    if (!noise)
        return LL_NO_MEMORY(error);
    ll_fill_seeded(noise, LL_BF16, LL_MIB / sizeof *noise, 0, 0.5F, &(ll_random){0});
    ll_status status = LL_OK;
    for (uint64_t at = 0; status == LL_OK && at < b->ring_bytes + 2 * b->tensor_bytes; at += LL_MIB)
        status = ll_machine_upload(b->machine, (char *)b->memory + at, noise, LL_MIB, error);
    free(noise);
    return status;
}

static ll_status prepare(bench *b, ll_error *error)
{
    const ll_limits *limits = &b->batch.limits;
    b->probe_count = ll_list_probes(b->probes);
    size_memory(b);
    uint32_t block_count = limits->sequences * (uint32_t)ll_ceil_div(limits->length, limits->block_size);
    b->batch.host = ll_batch_at(ll_array(ll_batch_bytes(limits), 1), limits);
    b->sequences = ll_array(limits->sequences, sizeof *b->sequences);
    b->blocks = ll_array(block_count, sizeof *b->blocks);
    if (!b->batch.host.sequences || !b->sequences || !b->blocks)
        return LL_NO_MEMORY(error);
    for (uint32_t i = 0; i < block_count; i++)
        b->blocks[i] = i;
    LL_TRY(b->machine->backend->allocate(b->machine->context, b->bytes, &b->memory, error));
    b->batch.device = ll_batch_at((char *)b->memory + b->bytes - ll_batch_bytes(limits), limits);
    return fill_with_noise(b, error);
}

static ll_launch next_launch(bench *b, const ll_probe *probe)
{
    uint64_t cold_bytes = ll_round_up(ll_probe_cold_bytes(probe), LL_ALIGNMENT);
    if (b->ring_at + cold_bytes > b->ring_bytes)
        b->ring_at = 0;
    char *cold = (char *)b->memory + b->ring_at;
    char *input = (char *)b->memory + b->ring_bytes;
    char *output = input + b->tensor_bytes;
    b->ring_at += cold_bytes;
    ll_launch launch = {
        .op = probe->op,
        .inputs = {cold},
        .weights = {probe->op.weight_formats[0] ? cold : NULL},
        .output = output,
        .cache = cold,
        .workspace = output + b->tensor_bytes,
        .workspace_bytes = b->workspace_bytes,
    };
    if (probe->op.family == LL_OP_MATMUL || probe->op.cache_format != LL_FORMAT_NONE)
        launch.inputs[0] = input;
    if (probe->op.family == LL_OP_CACHE_WRITE)
        launch.output = input;
    if (probe->op.family == LL_OP_ADD) {
        launch.inputs[0] = output;
        launch.inputs[1] = cold;
    }
    return launch;
}

static ll_status time_launches(bench *b, const ll_probe *probe, size_t count, double *each_ns,
                               ll_error *error)
{
    uint64_t blocks_each = ll_ceil_div(probe->context + probe->new_tokens, b->batch.limits.block_size);
    for (uint32_t i = 0; i < probe->sequences; i++)
        b->sequences[i] = (ll_sequence){.request = i,
                                        .context = probe->context,
                                        .new_tokens = probe->new_tokens,
                                        .outputs = true,
                                        .blocks = b->blocks + i * blocks_each};
    for (size_t i = 0; i < count; i++)
        b->launches[i] = next_launch(b, probe);
    uint64_t elapsed_ns = 0;
    LL_TRY(ll_machine_dispatch(b->machine, &b->batch,
                               &(ll_step){.sequences = b->sequences, .sequence_count = probe->sequences},
                               b->launches, count, error));
    LL_TRY(b->machine->backend->wait(b->machine->context, &elapsed_ns, error));
    *each_ns = (double)ll_max(elapsed_ns, 1) / (double)count;
    return LL_OK;
}

static ll_status time_probe(bench *b, size_t index, size_t round, ll_error *error)
{
    const ll_probe *probe = &b->probes[index];
    ll_work work = ll_probe_work(probe);
    double *rate = &b->flops_per_ns[work.kind];
    bool left_out = round ? b->rounds[index] == 0 : *rate > 0 && work.flops / *rate > LONGEST_LAUNCH_NS;
    if (left_out)
        return LL_OK;
    double ns = b->times_ns[index][0];
    if (round == 0)
        LL_TRY(time_launches(b, probe, 1, &ns, error));
    LL_TRY(time_launches(b, probe, ll_min((uint64_t)(DISPATCH_NS / ns) + 1, MOST_LAUNCHES), &ns, error));
    b->times_ns[index][b->rounds[index]++] = ns;
    *rate = work.flops / ns;
    return LL_OK;
}

/* Rounds spread each probe over the whole time, so that a busy moment of the machine spoils none of them. */
static ll_status time_rounds(bench *b, uint64_t duration_ns, ll_progress progress, ll_error *error)
{
    uint64_t start_ns = ll_clock_ns();
    for (size_t i = 0; i < MOST_ROUNDS * b->probe_count; i++) {
        uint64_t elapsed_ns = ll_clock_ns() - start_ns;
        if (i >= b->probe_count && elapsed_ns >= duration_ns)
            break;
        ll_progress_report(progress, "calibrating", elapsed_ns, ll_max(elapsed_ns, duration_ns) + 1);
        LL_TRY(time_probe(b, i % b->probe_count, i / b->probe_count, error));
    }
    ll_progress_report(progress, "calibrating", 1, 1);
    return LL_OK;
}

/* A run takes the sum of its launches, slow moments included, so this is a mean and not a median. Only a
 * stall that would swamp so few rounds is cut down. */
static double typical_ns(double *times_ns, size_t count)
{
    ll_sort_reals(times_ns, count);
    double most_ns = 2 * ll_percentile(times_ns, count, 0.5);
    double sum_ns = 0;
    for (size_t i = 0; i < count; i++)
        sum_ns += fmin(times_ns[i], most_ns);
    return sum_ns / (double)count;
}

ll_status ll_microbench(const ll_machine *machine, uint64_t duration_ns, ll_progress progress,
                        ll_work_sample samples[LL_MOST_PROBES], size_t *count, ll_error *error)
{
    bench *b = calloc(1, sizeof *b);
    if (!b)
        return LL_NO_MEMORY(error);
    b->machine = machine;
    ll_status status = prepare(b, error);
    if (status == LL_OK)
        status = time_rounds(b, duration_ns, progress, error);
    *count = 0;
    for (size_t i = 0; i < b->probe_count; i++) {
        if (b->rounds[i] > 0)
            samples[(*count)++] =
                (ll_work_sample){ll_probe_work(&b->probes[i]), typical_ns(b->times_ns[i], b->rounds[i])};
    }
    if (b->memory)
        machine->backend->release(machine->context, b->memory, b->bytes);
    free(b->batch.host.sequences);
    free(b->sequences);
    free(b->blocks);
    free(b);
    return status;
}
