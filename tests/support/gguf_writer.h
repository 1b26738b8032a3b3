/* GGUF files, written from the format's specification. */
#ifndef LL_TESTS_SUPPORT_GGUF_WRITER_H
#define LL_TESTS_SUPPORT_GGUF_WRITER_H

#include <stddef.h>
#include <stdint.h>

enum {
    GGML_F32 = 0,
    GGML_F16 = 1,
    GGML_Q4_0 = 2,
    GGML_Q8_0 = 8,
    GGML_Q4_K = 12,
    GGML_MXFP4 = 39
};

typedef struct gguf_tensor {
    char name[64];
    uint64_t sides[3]; /* the innermost first, up to a 0 */
    uint32_t type;
    size_t bytes;
    const void *data; /* or NULL for zeros */
} gguf_tensor;

/* `keys` is "NAME=VALUE ...". A value is a whole number, a real if it has a dot, a text if it starts with a
 * letter, or [N for an array of N texts. Returns `path`. */
const char *gguf_write(const char *path, const char *keys, const gguf_tensor *tensors, size_t count);

/* A Llama of one layer and 256 of everything, in Q4_K. Its keys, and its tensors. */
#define GGUF_LLAMA_KEYS                                                                                      \
    "general.architecture=llama llama.block_count=1 llama.context_length=512 llama.embedding_length=256 "    \
    "llama.feed_forward_length=256 llama.attention.head_count=4 "
enum {
    GGUF_LLAMA_TENSORS = 11,
    GGUF_LLAMA_BYTES = 8 * 256 * 144 + 3 * 256 * 4
};
extern const gguf_tensor gguf_llama[GGUF_LLAMA_TENSORS];

#endif
