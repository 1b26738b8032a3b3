/* A stepper that checks every step it is given, for the tests of the schedulers and the replay loop. */
#ifndef LL_TESTS_SUPPORT_WITNESS_H
#define LL_TESTS_SUPPORT_WITNESS_H

#include "sim/summary.h"

enum {
    MS = 1000000,
    WITNESS_REQUESTS = 40,
    WITNESS_SLOTS = 8192
};

/* A step takes a millisecond. Given block tables, it keeps a cache that remembers what each slot holds. */
typedef struct witness {
    ll_replay_setup setup;
    ll_replay replay;
    ll_summary summary;
    char log[512]; /* REQUEST:CONTEXT+NEW for each sequence, then @RANK unless that is 0; | after each step */
    uint32_t cache[WITNESS_SLOTS];
    uint64_t states[WITNESS_REQUESTS];
    uint32_t outputs[WITNESS_REQUESTS];
    size_t faults;
} witness;

/* One server with one group of blocks, which caches nothing. */
ll_replay_setup plain_setup(ll_engine engine, const ll_traffic *traffic, ll_limits limits, uint32_t blocks);
/* Replays `setup` under the witness, and checks that it saw no fault, and the log unless that is NULL. It
 * frees the witness's earlier replay; a witness starts zeroed. */
void witness_replay(witness *w, const ll_replay_setup *setup, const char *log);

#endif
