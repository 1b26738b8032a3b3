/* Graphs and traces of hints, for people. */
#include "cli/print/dispatched.h"

#include <inttypes.h>

#include "cli/print/explanation.h"
#include "cli/print/policies.h"
#include "cli/print/table.h"
#include "cli/print/terminal.h"

static void print_traversal(const ll_results *results)
{
    const ll_traversal_figures *f = &ll_details_of(ll_results_winner(results, false))->frontier;
    printf("%s nodes and %s edges. From node %s, %s levels reach %s; the largest has %s.\n",
           ll_show_count(f->nodes).text, ll_show_count(f->edges).text, f->source,
           ll_show_count(f->levels).text, ll_show_count(f->reached).text,
           ll_show_count(f->largest_frontier).text);
}

static void print_trace(const ll_results *results)
{
    uint64_t inferred = ll_details_of(results)->queues_inferred;
    printf("%s dispatches", ll_show_count(results->predicted.summary.dispatches).text);
    if (results->tally.decisions[LL_TOPOLOGY_EMPTY])
        printf(", %s of them empty", ll_show_count(results->tally.decisions[LL_TOPOLOGY_EMPTY]).text);
    puts(".");
    if (inferred)
        printf("%s have no queue_len, so it is inferred from the density and the nodes.\n",
               ll_show_count(inferred).text);
}

static void print_oracle(const ll_results *results)
{
    const ll_results *fastest = ll_results_winner(results, true);
    double igraph_ms = ll_details_of(results)->igraph_ms;
    if (!ll_details_of(fastest)->traversals)
        return;
    if (results->machine.emulated)
        puts("Every depth equals igraph's. The GPU is emulated, so the times and sizes mean nothing.");
    else
        printf("Every depth equals igraph's, whose search took %s: %.1f times as long as %s.\n",
               fine_ms_cell(igraph_ms).text, igraph_ms / fastest->measured.summary.busy_ms,
               ll_policy_name(fastest->policy));
}

static void add_part(table *t, const char *name, const ll_tuned_part *part)
{
    table_add(t, "%s\t%s\t%s\t%s\t%s\t%s", name, ll_show_count(part->dispatches).text,
              fine_ms_cell(part->given_ms).text, fine_ms_cell(part->tuned_ms).text,
              percent_cell(part->gain).text, fine_ms_cell(part->best_ms).text);
}

static ll_status print_tuning(const ll_tuning *tuning, ll_error *error)
{
    puts("\nThe hints policy, tuned");
    table t = {.layout = "lrrrrr"};
    table_heading(&t, "\tdispatches\tbefore\tafter\tsaved\tbest");
    add_part(&t, "tuned on", &tuning->tuned_on);
    add_part(&t, "held out", &tuning->held_out);
    LL_TRY(table_print(&t, error));
    const char *separator = "\n--policy hints --thresholds ";
    for (const ll_field *field = ll_thresholds_fields; field->name; field++) {
        uint64_t value = ll_field_value(field, &tuning->thresholds).whole;
        if (value != ll_field_value(field, &LL_DEFAULT_THRESHOLDS).whole) {
            printf("%s%s=%" PRIu64, separator, field->name, value);
            separator = ",";
        }
    }
    puts(*separator == ',' ? "" : "\nNo thresholds that were tried beat the defaults.");
    return LL_OK;
}

ll_status print_dispatched(const ll_results *results, ll_error *error)
{
    const ll_memory_plan *plan = &results->plan;
    printf("%s on %s%s\n", plan->target.model, plan->device.name, results->executed ? "" : ", simulated");
    (results->scenario.kind == LL_WORKLOAD_GRAPH ? print_traversal : print_trace)(results);
    putchar('\n');
    LL_TRY(print_policies(results, error));
    if (results->executed)
        print_oracle(results);
    else if (!plan->device.calibrated)
        puts("Times come from the data sheet and assumed rates, not from measurements of this device.");
    LL_TRY(print_explanations(results, error));
    const ll_dispatch_details *details = ll_details_of(results);
    return details->is_tuned ? print_tuning(&details->tuning, error) : LL_OK;
}

static ll_status print_nodes(const ll_frontier_plan *plan, ll_error *error)
{
    table t = {.layout = "lrrrrr"};
    table_heading(&t, "node\tstored\tderived\tactivations\tworkspace\tstate");
    for (const ll_node_memory *node = plan->nodes; node < plan->nodes + LL_FRONTIER_NODE_COUNT; node++)
        table_add(&t, "%s\t%s\t%s\t%s\t%s\t%s", ll_frontier_node_names[node->node],
                  bytes_cell(node->stored).text, bytes_cell(node->derived).text,
                  bytes_cell(node->activations).text, bytes_cell(node->workspace).text,
                  bytes_cell(node->state).text);
    return table_print(&t, error);
}

static ll_status print_each_policy(const ll_graph_plan *plan, ll_error *error)
{
    table t = {.layout = "lrrrrl"};
    table_heading(&t, "policy\tderived\tactivations\tdriver\tdevice");
    for (ll_policy policy = 0; policy < LL_POLICY_COUNT; policy++) {
        const ll_totals *totals = &plan->plans[policy].totals;
        table_add(&t, "%s\t%s\t%s\t%s\t%s\t%s", ll_policy_name(policy), bytes_cell(totals->derived).text,
                  bytes_cell(totals->activations).text, bytes_cell(totals->driver).text,
                  bytes_cell(totals->device).text,
                  ll_graph_plan_fits(plan, policy) ? "fits" : "does not fit");
    }
    return table_print(&t, error);
}

ll_status print_graph_plan(const ll_graph_plan *plan, const ll_device *device, ll_error *error)
{
    const ll_digraph *graph = &plan->named.graph;
    bool fits = ll_graph_plan_fits(plan, plan->policy);
    printf("%s ", plan->named.name.text);
    print_coloured(fits ? GREEN : RED, fits ? "fits" : "does not fit");
    printf(" %s: under %s it needs %s of a budget of %s\n", device->name, ll_policy_name(plan->policy),
           ll_show_bytes(plan->plans[plan->policy].totals.device).text,
           ll_show_bytes(plan->budget_bytes).text);
    printf("%s nodes and %s edges%s\n\n", ll_show_count(graph->node_count).text,
           ll_show_count(graph->edge_count).text,
           ll_digraph_is_symmetric(graph) ? ", each with its reverse, so a pull needs no second copy" : "");
    LL_TRY(print_nodes(&plan->plans[plan->policy], error));
    putchar('\n');
    return print_each_policy(plan, error);
}
