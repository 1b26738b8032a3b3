/* The two dense-pass reports of a replay. */
#ifndef LL_OPS_DENSE_PASS_H
#define LL_OPS_DENSE_PASS_H

#include <loadline/values.h>

#include "ops/step.h"

typedef struct ll_dense_passes {
    ll_dense_pass_report prefill, decode;
} ll_dense_passes;

/* A forward counts as a decode if each of its sequences adds one token to a context, besides any drafts. */
void ll_dense_passes_add(ll_dense_passes *passes, const ll_step *step, const ll_dense_pass_report *forward);

#endif
