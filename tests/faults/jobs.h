/* A small job for each command that writes, and what must hold after any harm to it. */
#ifndef LL_TESTS_FAULTS_JOBS_H
#define LL_TESTS_FAULTS_JOBS_H

#include "tests/faults/child.h"
#include "tests/faults/holdings.h"

#define TRAFFIC " --requests 4 --input-tokens 20 --output-tokens 3"
#define SIM "sim ../in/model --device l4" TRAFFIC
#define RUN "run ../in/model --device ../in/cpu.json --time-tolerance 1000 --memory-tolerance 1000" TRAFFIC
#define SIZE "size ../in/model --device l4 --rate 5 --top 2 --jobs 1" TRAFFIC
#define SWEEP "sweep ../in/model --device l4 --tp 1,5 --rate 1,2" TRAFFIC
#define COMPARE "compare ../in/server.log ../in/result.json --model gpt2 --device l4"

typedef struct job {
    const char *line;
    bool prints_alike; /* on every attempt */
} job;

extern const job jobs[]; /* ends with no line */

/* Makes `work` afresh: a store of two runs, and an earlier file named `out`. Inputs are in ../in. */
void set_scene(void);

/* What a job does when nothing goes wrong. */
typedef struct model_attempt {
    const job *job;
    ending ending;
    holdings before, after;
} model_attempt;

/* The result lasts until the next call. */
const model_attempt *attempt_unharmed(const job *job, harm conditions);

/* After harm that left its traces in `work`: nothing earlier is lost, nothing is there in part, and the job
 * either did all that it does, or died, or exited 3 naming `cause`. */
void check_outcome(const model_attempt *model, const ending *harmed, const char *harm_done,
                   const char *cause);

#endif
