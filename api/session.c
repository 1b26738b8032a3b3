/* Planning, predicting and storing. */
#include "api/session.h"

#include <stdlib.h>
#include <string.h>

#include "api/devices.h"
#include "planner/advice.h"

ll_status ll_session_run(const ll_options *options, bool executes,
                         ll_status (*work)(ll_session *, ll_error *), ll_results **results, ll_error *error)
{
    ll_session session = {.results = calloc(1, sizeof *session.results), .executes = executes};
    *results = NULL;
    if (!session.results)
        return LL_NO_MEMORY(error);
    ll_status status = ll_scenario_load(options, executes, &session.results->scenario, error);
    if (status == LL_OK)
        status = work(&session, error);
    ll_cost_model_free(session.costs);
    ll_store_close(session.store);
    if (status == LL_OK)
        *results = session.results;
    else
        ll_results_destroy(session.results);
    return status;
}

ll_status ll_session_plan(ll_session *session, const ll_plan_settings *settings, ll_error *error)
{
    ll_scenario *scenario = &session->results->scenario;
    ll_memory_plan *plan = &session->results->plan;
    LL_TRY(ll_memory_plan_make(&scenario->workload, &scenario->device, settings, plan, error));
    if (plan->verdict == LL_FAILS) {
        ll_advice advice = ll_advise(plan);
        return ll_advice_fail(plan, &advice, error);
    }
    session->results->policy = ll_policy_at(scenario->options->policy);
    /* A tight plan's pool may hold a little less than the longest sequence. */
    uint64_t longest_tokens = ll_scenario_longest_tokens(scenario, &plan->limits);
    if (plan->kv_pool_tokens < ll_plan_longest_tokens(plan))
        longest_tokens = plan->kv_pool_tokens;
    session->results->longest_tokens = longest_tokens;
    session->setup = (ll_replay_setup){
        .traffic = &scenario->traffic,
        .limits = plan->limits,
        .blocks = plan->blocks,
        .longest_tokens = longest_tokens,
        .progress = scenario->options->progress,
    };
    return LL_OK;
}

ll_status ll_session_sum_up(const ll_session *session, const ll_replay *replay, ll_side *side,
                            ll_saved_replay *saved, ll_error *error)
{
    const ll_results *results = session->results;
    side->dense_pass.prefill.forwards = replay->prefill_steps;
    side->dense_pass.decode.forwards = replay->decode_steps;
    *saved = (ll_saved_replay){
        .plan = &results->plan,
        .policy = results->policy,
        .traffic = &results->scenario.traffic,
        .replay = replay,
        .summary = &side->summary,
        .keeps_requests = results->scenario.options->record >= LL_RECORD_REQUESTS,
    };
    return ll_summarize(&session->setup, replay, &side->summary, error);
}

static ll_status commit(const ll_session *session, const ll_saved_replay *saved, ll_error *error)
{
    ll_results *results = session->results;
    const ll_scenario *scenario = &results->scenario;
    ll_bytes device = {0};
    ll_bytes options = {0};
    ll_status status = ll_write_memory("device.json", ll_device_write, &results->plan.device, &device.data,
                                       &device.size, error);
    if (status == LL_OK)
        status = ll_write_memory("options.json", ll_options_write, scenario->options, &options.data,
                                 &options.size, error);
    if (status == LL_OK) {
        const ll_run_input inputs[LL_INPUT_COUNT] = {
            {ll_input_names[LL_INPUT_CONFIG], scenario->workload.config, strlen(scenario->workload.config)},
            {ll_input_names[LL_INPUT_DEVICE], device.data, device.size},
            {ll_input_names[LL_INPUT_TRACE], scenario->trace.data, scenario->trace.size},
        };
        options.data[strcspn(options.data, "\n")] = '\0';
        ll_shown engine = ll_engine_show(results->plan.settings.engine);
        ll_prediction prediction = {session->executes ? "run" : "sim", engine.text, options.data, inputs,
                                    LL_INPUT_COUNT};
        status = ll_store_save_prediction(session->store, &prediction, saved, &results->run_id, error);
    }
    free(device.data);
    free(options.data);
    return status;
}

ll_status ll_session_predict(ll_session *session, ll_error *error)
{
    ll_results *results = session->results;
    const ll_options *options = results->scenario.options;
    LL_TRY(ll_store_open(options->db, LL_STORE_WRITE, &session->store, error));
    if (!options->tokens)
        LL_TRY(ll_calibrate_if_needed(options, &results->plan.device, error));
    LL_TRY(ll_cost_model_compile(&results->plan, &session->costs, error));
    session->setup.stepper = ll_cost_model_stepper(session->costs);
    session->setup.keeps_dispatches = !session->executes && options->record >= LL_RECORD_DISPATCHES;
    results->predicted.device_bytes = results->plan.totals.device;

    ll_replay replay;
    ll_saved_replay saved;
    ll_status status = ll_replay_run(&session->setup, &replay, error);
    if (status == LL_OK)
        status = ll_session_sum_up(session, &replay, &results->predicted, &saved, error);
    if (status == LL_OK) {
        saved.keeps_requests &= !session->executes;
        status = commit(session, &saved, error);
    }
    ll_replay_free(&replay);
    return status;
}
