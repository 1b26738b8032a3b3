/* The cost model. The plan is compiled into a table of its distinct operations, so equal layers are priced
 * once. All but attention depend on the step's rows alone, and are priced once for each number of rows. */
#include "sim/cost/cost_model.h"

#include "base/array.h"
#include "base/size.h"
#include "sim/cost/roofline.h"

typedef struct entry {
    ll_op op;
    uint32_t nodes;
    ll_attention_span decode, prefill; /* of the step in hand, for attention */
} entry;

typedef struct table {
    entry *entries;
    size_t count, capacity;
} table;

struct ll_cost_model {
    const ll_device *device;
    table by_rows, attention;
    double *known_ns[2]; /* by extent and rows; 0 until it is first needed */
};

static bool count_node(table *t, ll_op op)
{
    op.scale = 0; /* it costs nothing, and some models change it with every layer */
    size_t i = 0;
    while (i < t->count && !ll_op_equal(&t->entries[i].op, &op))
        i++;
    if (!LL_RESERVE(t->entries, t->capacity, i + 1))
        return false;
    if (i == t->count)
        t->entries[t->count++] = (entry){.op = op};
    t->entries[i].nodes++;
    return true;
}

ll_status ll_cost_model_compile(const ll_memory_plan *plan, ll_cost_model **model, ll_error *error)
{
    ll_cost_model *made = *model = calloc(1, sizeof *made);
    if (!made)
        return LL_NO_MEMORY(error);
    made->device = &plan->device;
    made->known_ns[LL_PER_TOKEN] = ll_array(plan->limits.tokens + (size_t)1, sizeof(double));
    made->known_ns[LL_PER_OUTPUT] = ll_array(plan->limits.sequences + (size_t)1, sizeof(double));
    bool whole = made->known_ns[LL_PER_TOKEN] && made->known_ns[LL_PER_OUTPUT];
    for (uint32_t i = 0; whole && i < plan->graph.node_count; i++) {
        const ll_op *op = &plan->graph.nodes[i].op;
        if (op->family != LL_OP_INPUT)
            whole = count_node(op->family == LL_OP_ATTENTION ? &made->attention : &made->by_rows, *op);
    }
    if (whole)
        return LL_OK;
    ll_cost_model_free(made);
    *model = NULL;
    return LL_NO_MEMORY(error);
}

void ll_cost_model_free(ll_cost_model *model)
{
    if (!model)
        return;
    free(model->by_rows.entries);
    free(model->attention.entries);
    free(model->known_ns[LL_PER_TOKEN]);
    free(model->known_ns[LL_PER_OUTPUT]);
    free(model);
}

static double price(const ll_cost_model *model, const entry *e, ll_work work)
{
    return e->nodes * ll_roofline_ns(model->device, &model->device->efficiencies[work.kind], &work);
}

static double rows_ns(const ll_cost_model *model, ll_extent extent, uint32_t rows)
{
    double *known = &model->known_ns[extent][rows];
    if (*known > 0 || rows == 0)
        return *known;
    for (size_t i = 0; i < model->by_rows.count; i++) {
        const entry *e = &model->by_rows.entries[i];
        if (e->op.extent == extent)
            *known += price(model, e, ll_op_work(&e->op, rows));
    }
    return *known;
}

/* Brings an entry's spans to those of the step's repeat number `ahead`. */
static void span_step(entry *e, const ll_step *step, uint32_t ahead)
{
    if (ahead > 0 && e->op.window == 0) {
        e->decode.keys += e->decode.rows;
        e->decode.pairs += e->decode.rows;
        return;
    }
    e->decode = e->prefill = (ll_attention_span){0};
    for (uint32_t i = 0; i < step->sequence_count; i++) {
        const ll_sequence *sequence = &step->sequences[i];
        ll_attention_span_add(sequence->new_tokens == 1 ? &e->decode : &e->prefill, sequence->context + ahead,
                              sequence->new_tokens, e->op.window);
    }
}

static double attention_ns(const ll_cost_model *model, const ll_step *step, uint32_t ahead)
{
    double ns = 0;
    for (size_t i = 0; i < model->attention.count; i++) {
        entry *e = &model->attention.entries[i];
        span_step(e, step, ahead);
        if (e->decode.rows > 0)
            ns += price(model, e, ll_attention_work(&e->op, LL_WORK_DECODE_ATTENTION, e->decode));
        if (e->prefill.rows > 0)
            ns += price(model, e, ll_attention_work(&e->op, LL_WORK_PREFILL_ATTENTION, e->prefill));
    }
    return ns;
}

/* Each step is rounded by itself, so a stride takes just as long as its steps taken one by one. */
static ll_status advance(void *self, const ll_step *step, ll_stride most, ll_stride *taken, ll_error *error)
{
    const ll_cost_model *model = self;
    (void)error;
    ll_rows rows = ll_step_rows(step);
    double fixed_ns = rows_ns(model, LL_PER_TOKEN, rows.tokens) + rows_ns(model, LL_PER_OUTPUT, rows.outputs);
    *taken = (ll_stride){0, 0};
    do {
        double ns = fixed_ns + attention_ns(model, step, taken->steps++);
        taken->ns = ll_add(taken->ns, ns < 0x1p63 ? (uint64_t)ns + 1 : LL_OVERFLOW);
    } while (taken->steps < most.steps && taken->ns < most.ns);
    return LL_OK;
}

ll_stepper ll_cost_model_stepper(ll_cost_model *model)
{
    return (ll_stepper){.advance = advance, .self = model};
}
