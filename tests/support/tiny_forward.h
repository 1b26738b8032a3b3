/* A tiny model's forward pass in double precision, straight from its named tensors. It shares nothing with
 * the planner or the kernels. */
#ifndef LL_TESTS_SUPPORT_TINY_FORWARD_H
#define LL_TESTS_SUPPORT_TINY_FORWARD_H

#include "tests/support/tiny_model.h"

typedef double tiny_logits[TINY_VOCABULARY];

/* Writes the logits after each token. */
void tiny_forward(const tiny_model *model, const uint32_t *tokens, size_t count, tiny_logits *logits);

#endif
