/* y = x w^T + bias, on weights as they are stored.
 *
 * A few rows are bound by memory, so they take dot products with the weights as those stream past. More rows
 * are bound by arithmetic: a thread widens and transposes a block of weights into a panel that stays in its
 * cache, and runs the rows over it while the next block is fetched. */
#include "kernels/cpu/job.h"

enum {
    DOT_OUTPUTS = 16,      /* an item of the streaming loop: a cache line of y */
    GRAIN_WEIGHTS = 16384, /* a few microseconds of streaming */
    PANEL_OUTPUTS = 64,
    PANEL_DEPTH = 512,
    THIN_DEPTH = 64,
    BAND_ROWS = 96 /* the fewest rows that are worth widening a panel for a second time */
};

/* A rectangle of y. */
typedef struct region {
    size_t first_row, rows;
    size_t first_output, outputs;
} region;

static float *corner(const ll_job *job, region part)
{
    return (float *)job->launch->output + part.first_row * job->launch->op.output_width + part.first_output;
}

static void add_bias(const ll_job *job, region part)
{
    ll_elements bias = ll_job_weight(job, 1);
    if (bias.format == LL_FORMAT_NONE)
        return;
    float *y = corner(job, part);
    for (size_t row = 0; row < part.rows; row++, y += job->launch->op.output_width)
        job->set->add(y, y, ll_elements_from(bias, part.first_output), part.outputs);
}

/* The weights from (output, k) on, cut to fit the matrix. */
static ll_matrix weight_block(const ll_job *job, size_t output, size_t outputs, size_t k, size_t depth)
{
    const ll_op *op = &job->launch->op;
    return (ll_matrix){ll_elements_from(ll_job_weight(job, 0), output * op->input_width + k),
                       ll_min(outputs, op->output_width - output), ll_min(depth, op->input_width - k),
                       op->input_width};
}

static void stream_weights(const void *argument, ll_share share)
{
    const ll_job *job = argument;
    size_t first = share.first * DOT_OUTPUTS;
    ll_matrix w = weight_block(job, first, share.end * DOT_OUTPUTS - first, 0, SIZE_MAX);
    region part = {0, job->rows, first, w.rows};
    job->set->dot(corner(job, part), job->launch->op.output_width, job->launch->inputs[0], job->rows, &w);
    add_bias(job, part);
}

static size_t panel_floats(const ll_op *op)
{
    return PANEL_OUTPUTS * ll_min(op->input_width, PANEL_DEPTH);
}

/* Blocks of nearly equal depth, in whole slices. */
static size_t block_depth(const ll_op *op)
{
    size_t blocks = ll_ceil_div(op->input_width, PANEL_DEPTH);
    return ll_round_up(ll_ceil_div(op->input_width, blocks), THIN_DEPTH);
}

/* The block that comes after the one at (output, k): further along the same rows, or else below. */
static void look_past(const ll_job *job, size_t output, size_t k, ll_lookahead *lookahead)
{
    const ll_op *op = &job->launch->op;
    size_t depth = block_depth(op);
    bool below = k + depth >= op->input_width;
    size_t next_output = below ? ll_min(output + PANEL_OUTPUTS, op->output_width) : output;
    ll_matrix next = weight_block(job, next_output, PANEL_OUTPUTS, below ? 0 : k + depth, depth);
    for (size_t row = 0; row < next.rows; row++)
        lookahead->spans[row] = ll_elements_from(next.elements, row * next.stride).data;
    lookahead->span_count = next.rows;
    lookahead->span_bytes = next.columns * ll_element_bytes(next.elements.format);
}

/* Widens the region's weights from `k` on into the panel, and adds their share of the product. */
static void multiply_slice(const ll_job *job, region part, size_t k, size_t depth, float *panel,
                           ll_lookahead *lookahead)
{
    const ll_op *op = &job->launch->op;
    ll_matrix slice = weight_block(job, part.first_output, part.outputs, k, depth);
    job->set->transpose(panel, PANEL_OUTPUTS, &slice);
    const float *x = (const float *)job->launch->inputs[0] + part.first_row * op->input_width;
    ll_product product = {.a = x + k,
                          .b = panel,
                          .c = corner(job, part),
                          .a_stride = op->input_width,
                          .b_stride = PANEL_OUTPUTS,
                          .c_stride = op->output_width,
                          .rows = part.rows,
                          .columns = part.outputs,
                          .depth = depth,
                          .accumulates = k > 0,
                          .c_is_cold = k == 0 || job->rows >= BAND_ROWS};
    job->set->multiply(&product, lookahead);
}

/* With less than a band of rows, y fits in the first-level cache, and thin slices keep the panel there too.
 * With more, a whole block at a time makes for fewer passes over y. */
static void multiply_region(const ll_job *job, region part, float *panel)
{
    const ll_op *op = &job->launch->op;
    size_t depth = block_depth(op);
    size_t slice_depth = job->rows < BAND_ROWS ? THIN_DEPTH : depth;
    for (size_t first = 0; first < op->input_width; first += depth) {
        size_t end = ll_min(first + depth, op->input_width);
        ll_lookahead lookahead;
        look_past(job, part.first_output, first, &lookahead);
        ll_lookahead_start(&lookahead, ll_product_steps(job->set, part.rows, part.outputs, end - first));
        for (size_t k = first; k < end; k += slice_depth)
            multiply_slice(job, part, k, ll_min(slice_depth, end - k), panel, &lookahead);
    }
    add_bias(job, part);
}

static size_t band_count(const ll_job *job)
{
    return ll_max(job->rows / BAND_ROWS, 1);
}

/* An item is one band of rows under one panel. A share's bands under the same panel are done together. */
static void multiply_panels(const void *argument, ll_share share)
{
    const ll_job *job = argument;
    const ll_op *op = &job->launch->op;
    float *panel = (float *)job->launch->workspace + share.thread * panel_floats(op);
    size_t bands = band_count(job);
    for (size_t item = share.first; item < share.end;) {
        size_t band = item % bands;
        size_t end_band = ll_min(band + share.end - item, bands);
        size_t end_row = end_band == bands ? job->rows : end_band * BAND_ROWS;
        size_t output = item / bands * PANEL_OUTPUTS;
        region part = {band * BAND_ROWS, end_row - band * BAND_ROWS, output,
                       ll_min(PANEL_OUTPUTS, op->output_width - output)};
        multiply_region(job, part, panel);
        item += end_band - band;
    }
}

uint64_t ll_cpu_matmul_workspace_bytes(const ll_op *op, uint32_t threads)
{
    return threads * panel_floats(op) * sizeof(float);
}

void ll_cpu_matmul(const ll_job *job)
{
    const ll_op *op = &job->launch->op;
    ll_loop loop = {.argument = job};
    if (job->rows <= job->set->most_dot_rows) {
        loop.body = stream_weights;
        loop.count = ll_ceil_div(op->output_width, DOT_OUTPUTS);
        loop.grain = ll_ceil_div(GRAIN_WEIGHTS / DOT_OUTPUTS, op->input_width);
    } else {
        loop.body = multiply_panels;
        loop.count = ll_ceil_div(op->output_width, PANEL_OUTPUTS) * band_count(job);
    }
    ll_pool_run(job->pool, &loop);
}
