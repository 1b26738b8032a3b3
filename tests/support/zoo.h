/* The zoo: a tiny checkpoint of each kind of block, in the layouts of the hub. Their parameters and logits
 * are those that transformers 5.17 gives in f32, for the weights of listed_checkpoint.h. */
#ifndef LL_TESTS_SUPPORT_ZOO_H
#define LL_TESTS_SUPPORT_ZOO_H

#include <stddef.h>
#include <stdint.h>

enum {
    ZOO_MIXTRAL,
    ZOO_GPT_OSS,
    ZOO_GEMMA,
    ZOO_DEEPSEEK,
    ZOO_QWEN3_NEXT,
    ZOO_NEMOTRON,
    ZOO_COUNT
};

enum {
    ZOO_VOCABULARY = 40,
    ZOO_TOKENS = 21
};

typedef struct zoo_model {
    const char *config, *tensors;
    uint64_t parameters;
    double logits[4]; /* the first, after all of zoo_tokens */
} zoo_model;

extern const zoo_model zoo[ZOO_COUNT];

/* Writes the checkpoint, and returns its folder. */
const char *zoo_save(size_t index);
/* As --tokens takes them. */
const char *zoo_tokens(void);

#endif
