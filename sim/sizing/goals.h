/* Latency goals, and holding a replay against them. */
#ifndef LL_SIM_SIZING_GOALS_H
#define LL_SIM_SIZING_GOALS_H

#include "sim/summary.h"

typedef enum ll_percentile_name {
    LL_P99,
    LL_P90,
    LL_P50
} ll_percentile_name;

typedef struct ll_goals {
    double ttft_ms, tpot_ms;
    uint32_t percentile; /* an ll_percentile_name */
} ll_goals;

/* What was scarce in a replay: room for more sequences, or else what most of the time went on. */
typedef enum ll_bottleneck {
    LL_BY_KV_POOL,
    LL_BY_SEQUENCES,
    LL_BY_COMPUTE,
    LL_BY_BANDWIDTH,
    LL_BY_LAUNCHES,
    LL_BY_COMMUNICATION,
    LL_BY_HOST
} ll_bottleneck;

typedef struct ll_grade {
    bool misses_ttft, misses_tpot; /* an overloaded deployment misses the first */
    ll_bottleneck bottleneck;
} ll_grade;

static inline bool ll_grade_passes(ll_grade grade)
{
    return !grade.misses_ttft && !grade.misses_tpot;
}

ll_names ll_percentile_names(void);
const char *ll_bottleneck_name(ll_bottleneck bottleneck);

double ll_goals_share(const ll_goals *goals);
/* The percentile that the goals are about. */
double ll_goals_figure(const ll_goals *goals, const ll_distribution *distribution);
/* How long a request of so many output tokens may take. */
double ll_goals_latency_s(const ll_goals *goals, double output_tokens);
/* Leaves the bottleneck unset. */
ll_grade ll_goals_judge(const ll_goals *goals, const ll_summary *summary);

/* Replays, and stops as soon as so many requests are late that no ending could meet the goals. */
ll_status ll_goals_attempt(const ll_goals *goals, const ll_replay_setup *setup, ll_grade *grade,
                           ll_error *error);

#endif
