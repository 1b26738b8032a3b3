/* The kernels that treat each row alone: everything but matmul and attention. */
#include <string.h>

#include "kernels/cpu/cache.h"
#include "kernels/cpu/job.h"

/* A few microseconds of work. */
enum {
    GRAIN_ELEMENTS = 16384
};

static const float *input_row(const ll_job *job, size_t input, size_t row)
{
    return (const float *)job->launch->inputs[input] + row * job->launch->op.input_width;
}

static float *output_row(const ll_job *job, size_t row)
{
    return (float *)job->launch->output + row * job->launch->op.output_width;
}

static void embed(const ll_job *job, size_t row)
{
    const ll_batch *batch = &job->dispatch->batch;
    size_t width = job->launch->op.output_width;
    float *y = output_row(job, row);
    ll_matrix token = {ll_elements_from(ll_job_weight(job, 0), batch->tokens[row] * width), 1, width, width};
    job->set->widen(y, width, &token, token.elements.data);
    ll_elements positions = ll_job_weight(job, 1);
    if (positions.format != LL_FORMAT_NONE)
        job->set->add(y, y, ll_elements_from(positions, batch->positions[row] * width), width);
}

static void normalize(const ll_job *job, size_t row)
{
    const ll_op *op = &job->launch->op;
    ll_norm norm = {ll_job_weight(job, 0), ll_job_weight(job, 1), op->epsilon,
                    op->family == LL_OP_LAYER_NORM};
    job->set->normalize(output_row(job, row), input_row(job, 0, row), op->output_width, &norm);
}

static void normalize_heads(const ll_job *job, size_t row)
{
    const ll_op *op = &job->launch->op;
    float *head = output_row(job, row);
    for (size_t i = 0; i < op->heads + op->kv_heads; i++, head += op->head_dim) {
        ll_norm norm = {.weight = ll_job_weight(job, i < op->heads ? 0 : 1), .epsilon = op->epsilon};
        job->set->normalize(head, head, op->head_dim, &norm);
    }
}

static void rotate(const ll_job *job, size_t row)
{
    const ll_op *op = &job->launch->op;
    size_t position = job->dispatch->batch.positions[row];
    const float *turns = (const float *)job->launch->weights[0] + position * op->head_dim;
    for (size_t i = 0; i < op->heads + op->kv_heads; i++)
        job->set->rotate(output_row(job, row) + i * op->head_dim, turns, op->head_dim / 2);
}

static void activate(const ll_job *job, size_t row)
{
    const ll_op *op = &job->launch->op;
    const float *x = input_row(job, 0, row);
    const float *factor = op->gated ? x + op->output_width : NULL;
    job->set->activate(output_row(job, row), x, factor, op->output_width, op->activation);
}

static void add(const ll_job *job, size_t row)
{
    ll_elements addend = {input_row(job, 1, row), LL_F32};
    job->set->add(output_row(job, row), input_row(job, 0, row), addend, job->launch->op.output_width);
}

static void select_row(const ll_job *job, size_t row)
{
    const float *x = input_row(job, 0, job->dispatch->batch.output_rows[row]);
    memcpy(output_row(job, row), x, job->launch->op.output_width * sizeof *x);
}

static void argmax(const ll_job *job, size_t row)
{
    uint32_t *indices = job->launch->output;
    indices[row] = (uint32_t)job->set->argmax(input_row(job, 0, row), job->launch->op.input_width);
}

static void (*const row_kernels[LL_FAMILY_COUNT])(const ll_job *job, size_t row) = {
    [LL_OP_EMBEDDING] = embed,      [LL_OP_RMS_NORM] = normalize,
    [LL_OP_LAYER_NORM] = normalize, [LL_OP_HEAD_NORM] = normalize_heads,
    [LL_OP_ROTARY] = rotate,        [LL_OP_CACHE_WRITE] = ll_cache_write,
    [LL_OP_ACTIVATION] = activate,  [LL_OP_ADD] = add,
    [LL_OP_SELECT] = select_row,    [LL_OP_ARGMAX] = argmax,
};

static void run_rows(const void *argument, ll_share share)
{
    const ll_job *job = argument;
    for (size_t row = share.first; row < share.end; row++)
        row_kernels[job->launch->op.family](job, row);
}

void ll_cpu_rowwise(const ll_job *job)
{
    const ll_op *op = &job->launch->op;
    size_t grain = ll_ceil_div(GRAIN_ELEMENTS, ll_max(op->input_width, op->output_width));
    ll_pool_run(job->pool, &(ll_loop){.body = run_rows, .argument = job, .count = job->rows, .grain = grain});
}
