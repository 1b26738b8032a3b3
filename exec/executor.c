/* The executor. */
#include "exec/executor.h"

#include <string.h>

#include "base/array.h"
#include "base/clock.h"
#include "base/size.h"
#include "exec/loader.h"
#include "planner/topologies.h"

static ll_task task_of(const ll_memory_plan *plan, const ll_plan_run *run, uint32_t node)
{
    return ll_task_of(&plan->graph, node, ll_task_topology(&plan->graph, run->topology));
}

ll_status ll_executor_supports(const ll_backend *backend, const ll_memory_plan *plan, ll_error *error)
{
    for (const ll_plan_run *run = plan->runs; run < plan->runs + plan->run_count; run++)
        for (uint32_t i = 0; i < plan->graph.node_count; i++) {
            ll_task task = task_of(plan, run, i);
            if (ll_task_launches(&task))
                LL_TRY(ll_error_within(backend->supports(&task.op, error), error, "cannot run %s",
                                       plan->graph.nodes[task.node].name));
        }
    return LL_OK;
}

static ll_launch bind(const ll_executor *executor, const ll_plan_run *run, const ll_task *task,
                      uint32_t output)
{
    const ll_memory_plan *plan = executor->plan;
    const ll_node *node = &plan->graph.nodes[task->node];
    char *arena = executor->memory + plan->layout.arena;
    ll_launch launch = {
        .op = task->op,
        .output = arena + run->tensors[output].offset,
        .workspace = executor->memory + plan->layout.workspaces[task->op.family],
        .workspace_bytes = plan->workspace_bytes[task->op.family],
    };
    if (node->cache != LL_NONE) {
        launch.cache = executor->memory + plan->layout.caches[node->cache].offset;
        launch.cache_stride_bytes = plan->layout.caches[node->cache].stride_bytes;
        launch.cache_group = plan->pool.places[node->cache].group;
    }
    for (uint32_t i = 0; i < node->input_count; i++)
        launch.inputs[i] = arena + run->tensors[ll_graph_input(&plan->graph, task->node, i)].offset;
    for (uint32_t i = 0; i < LL_MOST_WEIGHTS; i++)
        if (node->weights[i] != LL_NONE)
            launch.weights[i] = executor->memory + plan->layout.weights[node->weights[i]];
    return launch;
}

static void bind_run(ll_executor *executor, uint32_t index)
{
    const ll_memory_plan *plan = executor->plan;
    ll_program *program = &executor->programs[index];
    size_t marks = 0;
    *program = (ll_program){executor->launches + (size_t)index * plan->graph.node_count, 0};
    for (const uint32_t *node = plan->graph.order; node < plan->graph.order + plan->graph.node_count;
         node++) {
        ll_task task = task_of(plan, &plan->runs[index], *node);
        if (!ll_task_launches(&task))
            continue;
        ll_launch *launch = &program->launches[program->count++];
        *launch = bind(executor, &plan->runs[index], &task, *node);
        if (task.op.family != LL_OP_ROUTE)
            continue;
        launch->workspace = (char *)launch->workspace + marks;
        launch->workspace_bytes = task.op.experts;
        marks += task.op.experts;
    }
}

static void bind_all(ll_executor *executor)
{
    const ll_memory_plan *plan = executor->plan;
    for (uint32_t run = 0; run < plan->run_count; run++)
        bind_run(executor, run);
    executor->batch.device =
        ll_batch_at(executor->memory + plan->layout.workspaces[LL_OP_INPUT], &plan->limits);
}

/* The host's own tables are touched before the baseline is read. They are not the device's memory. */
static ll_status prepare_host(ll_executor *executor, ll_error *error)
{
    const ll_memory_plan *plan = executor->plan;
    size_t launch_bytes = (size_t)plan->run_count * plan->graph.node_count * sizeof(ll_launch);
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
    ll_step step = {
        .sequences = &sequence, .sequence_count = 1, .topology = executor->plan->runs[0].topology};
    return ll_executor_step(executor, &step, &sampled, &elapsed_ns, error);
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

ll_status ll_executor_step(ll_executor *executor, const ll_step *step, uint32_t *sampled,
                           uint64_t *elapsed_ns, ll_error *error)
{
    const ll_machine *machine = executor->machine;
    uint64_t start_ns = ll_clock_ns();
    ll_rows rows = ll_step_rows(step);
    const ll_plan_run *run = ll_plan_run_for(executor->plan, step->topology, rows);
    if (!run)
        return LL_FAIL(error, LL_DOES_NOT_FIT, "the plan's arena cannot hold a %s step of %u tokens",
                       ll_topology_name(step->topology), rows.tokens);
    const ll_program *program = &executor->programs[run - executor->plan->runs];
    executor->sampler = &program->launches[program->count - 1];
    LL_TRY(ll_machine_dispatch(machine, &executor->batch, step, program->launches, program->count, error));
    LL_TRY(machine->backend->download(machine->context, sampled, executor->sampler->output,
                                      rows.outputs * sizeof *sampled, error));
    *elapsed_ns = ll_clock_ns() - start_ns;

    uint64_t device_ns = 0;
    LL_TRY(machine->backend->wait(machine->context, &device_ns, error));
    executor->device_ns += device_ns;
    return ll_executor_read_memory(executor, error);
}

ll_status ll_executor_count_experts(ll_executor *executor, uint32_t *used, ll_error *error)
{
    const ll_memory_plan *plan = executor->plan;
    const ll_machine *machine = executor->machine;
    uint32_t experts = plan->workload->model.mixture.experts;
    char *marks = executor->memory + plan->layout.workspaces[LL_OP_ROUTE];
    *used = 0;
    for (uint32_t layer = 0; layer < plan->graph.expert_layers; layer++, marks += experts) {
        uint8_t marked[LL_MOST_EXPERTS];
        LL_TRY(machine->backend->download(machine->context, marked, marks, experts, error));
        for (uint32_t expert = 0; expert < experts; expert++)
            *used += marked[expert];
        memset(marked, 0, experts);
        LL_TRY(ll_machine_upload(machine, marks, marked, experts, error));
    }
    return LL_OK;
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
