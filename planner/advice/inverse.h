/* The inverse questions: how far one setting can go, with the others as they are. */
#ifndef LL_PLANNER_ADVICE_INVERSE_H
#define LL_PLANNER_ADVICE_INVERSE_H

#include "planner/advice/trial.h"

typedef enum ll_question {
    LL_LONGEST_CONTEXT,
    LL_MOST_SEQUENCES, /* of the greatest length, resident at once */
    LL_FEWEST_GPUS,
    LL_WIDEST_FORMAT,
    LL_QUESTION_COUNT
} ll_question;

typedef struct ll_answer {
    ll_flags flags;     /* that were planned, and fit; empty if nothing does */
    uint32_t count;     /* tokens, sequences or GPUs */
    const char *format; /* or the format's name */
    /* One step further, which was planned and does not fit. Where there is no such step, `limit` says why. */
    ll_flags next_flags;
    ll_verdict next_verdict;
    const char *limit;
} ll_answer;

/* Indexed by ll_question, and then "all". */
ll_names ll_question_names(void);
ll_status ll_answer_question(const ll_memory_plan *plan, ll_question question, ll_answer *answer,
                             ll_error *error);

#endif
