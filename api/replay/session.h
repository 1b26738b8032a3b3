/* What `sim` and `run` have in common: planning a scenario, predicting it, and storing the prediction. */
#ifndef LL_API_REPLAY_SESSION_H
#define LL_API_REPLAY_SESSION_H

#include "api/replay/results.h"
#include "api/replay/serving.h"
#include "sim/store/save.h"

/* Work in progress on some results. */
typedef struct ll_session {
    ll_results *first;
    ll_results *results; /* the one at hand, and so the last */
    bool executes;       /* a run, not only a simulation */
    ll_store *store;
    ll_launcher *launcher;
    ll_prefill_side prefill;
    ll_replay_setup setup; /* with the launcher as its stepper */
} ll_session;

typedef ll_status ll_session_fn(ll_session *session, ll_error *error);

/* Loads the scenario and, for a model, hands the session to `work` once for each policy. Gives the results
 * if all of that succeeds, or all but saving them. */
ll_status ll_session_run(const ll_options *options, bool executes, ll_session_fn *work, ll_results **results,
                         ll_error *error);

/* Makes a new result, for this policy, the one at hand. */
ll_status ll_session_begin(ll_session *session, ll_policy policy, ll_error *error);

/* Frees what it holds for the plan at hand. */
void ll_session_drop_plan(ll_session *session);

/* Fails with advice if the plan does not fit. */
ll_status ll_session_plan(ll_session *session, const ll_plan_settings *settings, ll_error *error);

/* Calibrates the device if it needs that, and gives the setup its steppers. */
ll_status ll_session_price(ll_session *session, ll_error *error);

/* Opens the store, prices, simulates, and commits the prediction.
 * A run that is going to be executed leaves its requests and dispatches to the measurement. */
ll_status ll_session_predict(ll_session *session, ll_error *error);

/* Unless that was tried already. Comes before any long work, so that a wrong store costs none. */
ll_status ll_session_open_store(ll_session *session, ll_error *error);
/* Stores the prediction of the result at hand with the scenario's inputs, and sets its run_id. A failure of
 * this or of the next is kept in the first result's `unsaved`, and the work goes on without the store. */
ll_status ll_session_commit(ll_session *session, const ll_saved_replay *saved, ll_error *error);
/* Stores its measurement, unless its GPU was emulated. `saved` is NULL for a run that did not finish. */
void ll_session_conclude(ll_session *session, const ll_saved_replay *saved);

/* Sums up a replay into one side of the results, and describes it for the store. */
ll_status ll_session_sum_up(const ll_session *session, const ll_replay *replay, ll_side *side,
                            ll_saved_replay *saved, ll_error *error);

#endif
