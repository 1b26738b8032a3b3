/* Replaying a deployment through the session that `sim` uses, so that the two cannot disagree. */
#include "api/sizing/stand.h"

#include <string.h>

#include "base/array.h"

ll_status ll_stand_open(ll_stand *stand, const ll_scenario *scenario, ll_options *options,
                        const ll_device *device, ll_error *error)
{
    ll_results *results = &stand->results;
    *results = (ll_results){.shares_scenario = true, .scenario = *scenario, .verdict = "simulated"};
    results->scenario.options = options;
    results->scenario.device = *device;
    stand->session = (ll_session){.first = results};
    LL_TRY(ll_session_begin(&stand->session, options->policies.policies[0], error));
    return ll_session_plan(&stand->session, &options->plan, error);
}

void ll_stand_close(ll_stand *stand)
{
    ll_session_drop_plan(&stand->session);
    ll_memory_plan_free(&stand->results.plan);
    ll_options_destroy(stand->results.scenario.options);
    memset(stand, 0, sizeof *stand);
}

ll_status ll_stand_scale(ll_stand *stand, ll_fleets servers, ll_error *error)
{
    ll_options *options = stand->results.scenario.options;
    ll_replay_setup *setup = &stand->session.setup;
    LL_TRY(ll_options_set_count(options, "replicas", servers.replicas, error));
    setup->fleet.replicas = servers.replicas;
    if (servers.prefill == 0)
        return LL_OK;
    LL_TRY(ll_options_set_count(options, "prefill-replicas", servers.prefill, error));
    setup->prefill_fleet.replicas = servers.prefill;
    return ll_serving_choose_link(&stand->results.plan.device, options->serving.transfer_bytes_per_s, setup,
                                  error);
}

/* A launcher remembers its choices, so each replay gets new ones. */
static void forget_launchers(ll_session *session)
{
    ll_launcher_free(session->launcher);
    ll_launcher_free(session->prefill.launcher);
    session->launcher = session->prefill.launcher = NULL;
}

static ll_status attempt_on(ll_stand *stand, const ll_traffic *traffic, const ll_goals *goals,
                            ll_grade *grade, ll_error *error)
{
    forget_launchers(&stand->session);
    LL_TRY(ll_session_price(&stand->session, error));
    ll_replay_setup setup = stand->session.setup;
    setup.traffic = traffic;
    return ll_goals_attempt(goals, &setup, grade, error);
}

ll_status ll_stand_attempt(ll_stand *stand, const ll_goals *goals, ll_grade *grade, ll_error *error)
{
    return attempt_on(stand, &stand->results.scenario.traffic, goals, grade, error);
}

typedef struct pacer {
    ll_stand *stand;
    const ll_goals *goals;
    ll_traffic traffic;
} pacer;

/* A rate is tried as it would be shown, so that `sim` at the rate that is shown is this very replay. */
static ll_status attempt_paced(void *self, double factor, ll_grade *grade, ll_error *error)
{
    pacer *p = self;
    const ll_scenario *scenario = &p->stand->results.scenario;
    double rate = 0;
    memcpy(p->traffic.requests, scenario->traffic.requests, p->traffic.count * sizeof *p->traffic.requests);
    ll_parse_real(ll_show_rate(scenario->options->rate * factor).text, &rate);
    LL_TRY(rate > 0 ? ll_traffic_set_rate(&p->traffic, rate, scenario->options->seed, error)
                    : ll_traffic_speed_up(&p->traffic, factor, error));
    return attempt_on(p->stand, &p->traffic, p->goals, grade, error);
}

ll_status ll_stand_headroom(ll_stand *stand, const ll_goals *goals, bool passes, ll_headroom *headroom,
                            ll_error *error)
{
    pacer p = {stand, goals, stand->results.scenario.traffic};
    p.traffic.requests = ll_array(p.traffic.count, sizeof *p.traffic.requests);
    ll_status status = p.traffic.requests
                           ? ll_search_headroom(attempt_paced, &p, passes ? 1 : 0, headroom, error)
                           : LL_NO_MEMORY(error);
    ll_traffic_free(&p.traffic);
    return status;
}

ll_status ll_stand_confirm(ll_stand *stand, const char *db, ll_error *error)
{
    LL_TRY(ll_options_set(stand->results.scenario.options, "db", db, error));
    forget_launchers(&stand->session);
    ll_unsaved *unsaved = &stand->results.unsaved;
    if (unsaved->status == LL_OK)
        unsaved->status = ll_session_open_store(&stand->session, &unsaved->cause);
    ll_status status = ll_session_predict(&stand->session, error);
    ll_store_close(stand->session.store);
    stand->session.store = NULL;
    return status;
}
