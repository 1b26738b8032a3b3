/* The executor. */
#include "exec/executor.h"

#include <string.h>

#include "base/array.h"
#include "base/clock.h"
#include "base/size.h"
#include "exec/loader.h"

ll_status ll_executor_supports(const ll_backend *backend, const ll_memory_plan *plan, ll_error *error)
{
    for (uint32_t i = 0; i < plan->graph.node_count; i++) {
        const ll_node *node = &plan->graph.nodes[i];
        if (node->op.family != LL_OP_INPUT)
            LL_TRY(ll_error_within(backend->supports(&node->op, error), error, "cannot run %s", node->name));
    }
    return LL_OK;
}

static size_t launch_count(const ll_memory_plan *plan)
{
    return plan->graph.node_count - 1;
}

static ll_launch bind(const ll_executor *executor, const ll_plan_run *run, uint32_t index)
{
    const ll_memory_plan *plan = executor->plan;
    const ll_node *node = &plan->graph.nodes[index];
    char *arena = executor->memory + plan->layout.arena;
    ll_launch launch = {
        .op = node->op,
        .output = arena + run->tensors[index].offset,
        .workspace = executor->memory + plan->layout.workspaces[node->op.family],
        .workspace_bytes = plan->workspace_bytes[node->op.family],
    };
    if (node->cache != LL_NONE) {
        launch.cache = executor->memory + plan->layout.caches[node->cache].offset;
        launch.cache_stride_bytes = plan->layout.caches[node->cache].stride_bytes;
        launch.cache_group = plan->pool.places[node->cache].group;
    }
    for (uint32_t i = 0; i < node->input_count; i++)
        launch.inputs[i] = arena + run->tensors[ll_graph_input(&plan->graph, index, i)].offset;
    for (uint32_t i = 0; i < LL_MOST_WEIGHTS; i++)
        if (node->weights[i] != LL_NONE)
            launch.weights[i] = executor->memory + plan->layout.weights[node->weights[i]];
    return launch;
}

static void bind_all(ll_executor *executor)
{
    const ll_memory_plan *plan = executor->plan;
    ll_launch *launch = executor->launches;
    for (size_t run = 0; run < LL_RUN_COUNT; run++)
        for (uint32_t time = 0; time < plan->graph.node_count; time++)
            if (plan->graph.nodes[plan->graph.order[time]].op.family != LL_OP_INPUT)
                *launch++ = bind(executor, &plan->runs[run], plan->graph.order[time]);
    executor->batch.device =
        ll_batch_at(executor->memory + plan->layout.workspaces[LL_OP_INPUT], &plan->limits);
}

/* The host's own tables are touched before the baseline is read. They are not the device's memory. */
static ll_status prepare_host(ll_executor *executor, ll_error *error)
{
    const ll_memory_plan *plan = executor->plan;
    size_t launch_bytes = LL_RUN_COUNT * launch_count(plan) * sizeof(ll_launch);
    size_t batch_bytes = ll_batch_bytes(&plan->limits);
    executor->launches = malloc(launch_bytes + batch_bytes);
    if (!executor->launches)
        return LL_NO_MEMORY(error);
    explicit_bzero(executor->launches, launch_bytes + batch_bytes);
    executor->batch = (ll_batch_link){
        plan->limits, ll_batch_at((char *)executor->launches + launch_bytes, &plan->limits), {0}};
    return LL_OK;
}

/* Kernels, threads and library workspaces start lazily. */
static ll_status warm_up(ll_executor *executor, ll_error *error)
{
    static const uint32_t blocks[LL_MOST_LAYERS]; /* one for each cache group */
    uint32_t sampled = 0;
    uint64_t elapsed_ns = 0;
    ll_sequence sequence = {.new_tokens = 1, .outputs = true, .blocks = blocks};
    return ll_executor_step(executor, &(ll_step){.sequences = &sequence, .sequence_count = 1}, &sampled,
                            &elapsed_ns, error);
}

ll_status ll_executor_open(const ll_machine *machine, const ll_memory_plan *plan, uint64_t seed,
                           ll_progress progress, ll_executor *executor, ll_error *error)
{
    void *memory = NULL;
    *executor = (ll_executor){.machine = machine, .plan = plan};
    LL_TRY(ll_executor_supports(machine->backend, plan, error));
    LL_TRY(prepare_host(executor, error));
    executor->baseline_bytes = machine->users.other_bytes;
    if (!ll_machine_is_gpu(machine))
        LL_TRY(ll_machine_used_bytes(machine, &executor->baseline_bytes, error));
    LL_TRY(machine->backend->allocate(machine->context, plan->layout.bytes, &memory, error));
    executor->memory = memory;
    bind_all(executor);
    LL_TRY(ll_load_weights(machine, plan, executor->memory, seed, progress, error));
    return warm_up(executor, error);
}

void ll_executor_close(ll_executor *executor)
{
    if (executor->memory)
        executor->machine->backend->release(executor->machine->context, executor->memory,
                                            executor->plan->layout.bytes);
    free(executor->launches);
    *executor = (ll_executor){0};
}

/* Those of the first run that is large enough. */
static const ll_launch *launches_for(const ll_executor *executor, ll_rows rows)
{
    const ll_plan_run *runs = executor->plan->runs;
    size_t run = 0;
    while (run + 1 < LL_RUN_COUNT &&
           (rows.tokens > runs[run].rows.tokens || rows.outputs > runs[run].rows.outputs))
        run++;
    return executor->launches + run * launch_count(executor->plan);
}

ll_status ll_executor_step(ll_executor *executor, const ll_step *step, uint32_t *sampled,
                           uint64_t *elapsed_ns, ll_error *error)
{
    const ll_machine *machine = executor->machine;
    uint64_t start_ns = ll_clock_ns();
    ll_rows rows = ll_step_rows(step);
    const ll_launch *launches = launches_for(executor, rows);
    executor->sampler = &launches[launch_count(executor->plan) - 1];
    LL_TRY(
        ll_machine_dispatch(machine, &executor->batch, step, launches, launch_count(executor->plan), error));
    LL_TRY(machine->backend->download(machine->context, sampled, executor->sampler->output,
                                      rows.outputs * sizeof *sampled, error));
    *elapsed_ns = ll_clock_ns() - start_ns;

    uint64_t device_ns = 0;
    LL_TRY(machine->backend->wait(machine->context, &device_ns, error));
    executor->device_ns += device_ns;
    return ll_executor_read_memory(executor, error);
}

ll_status ll_executor_read_memory(ll_executor *executor, ll_error *error)
{
    uint64_t used_bytes = 0;
    LL_TRY(ll_machine_used_bytes(executor->machine, &used_bytes, error));
    executor->peak_bytes = ll_max(executor->peak_bytes, ll_surplus(used_bytes, executor->baseline_bytes));
    return LL_OK;
}

ll_status ll_executor_logits(const ll_executor *executor, uint32_t output, float *logits, ll_error *error)
{
    const ll_machine *machine = executor->machine;
    const float *row =
        (const float *)executor->sampler->inputs[0] + (size_t)output * executor->sampler->op.input_width;
    return machine->backend->download(machine->context, logits, row,
                                      executor->plan->workload->model.vocabulary * sizeof *logits, error);
}
