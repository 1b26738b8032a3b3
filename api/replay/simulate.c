/* ll_simulate. */
#include "api/replay/demand.h"
#include "api/replay/session.h"

/* When layers stream, what the pool leaves decides how many stay, so it is sized for the traffic, as a run's
 * is. */
static ll_status simulate(ll_session *session, ll_error *error)
{
    const ll_scenario *scenario = &session->results->scenario;
    ll_plan_settings settings = scenario->options->plan;
    if (settings.stream)
        LL_TRY(ll_demand_settings(scenario, &settings, error));
    session->results->verdict = "simulated";
    LL_TRY(ll_session_plan(session, &settings, error));
    return ll_session_predict(session, error);
}

ll_status ll_simulate(const ll_options *options, ll_results **results, ll_error *error)
{
    return ll_session_run(options, false, simulate, results, error);
}
