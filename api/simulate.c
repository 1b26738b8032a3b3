/* ll_simulate. */
#include "api/session.h"

static ll_status simulate(ll_session *session, ll_error *error)
{
    session->results->verdict = "simulated";
    LL_TRY(ll_session_plan(session, &session->results->scenario.options->plan, error));
    return ll_session_predict(session, error);
}

ll_status ll_simulate(const ll_options *options, ll_results **results, ll_error *error)
{
    return ll_session_run(options, false, simulate, results, error);
}
