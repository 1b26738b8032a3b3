/* A model in GGUF files, as the config and the checkpoint that it was converted from. */
#ifndef LL_PLANNER_SOURCES_GGUF_H
#define LL_PLANNER_SOURCES_GGUF_H

#include "base/path.h"
#include "planner/sources/checkpoint.h"

/* By its name or, as for Ollama's blobs, by its first bytes. */
bool ll_gguf_is_file(const char *path);

/* `path` is the file, or any part of a split one. The caller frees the config's text and the checkpoint,
 * after a failure too. */
ll_status ll_gguf_read(const char *path, char **config, ll_checkpoint *checkpoint, ll_error *error);

/* A split model is NAME-00001-of-00003.gguf and so on. */
typedef struct ll_gguf_split {
    int stem_length;      /* of NAME, or of all before .gguf */
    uint32_t part, parts; /* 1 of 1 if it is not split */
} ll_gguf_split;

ll_gguf_split ll_gguf_split_of(const char *path);
/* Counting from 1. */
ll_path ll_gguf_part(const char *path, uint32_t part);

/* Choosing one model among a folder's or a repository's files. To start, set `wanted`. */
typedef struct ll_gguf_choice {
    const char *wanted; /* how its name ends, such as Q4_K_M, or empty for any */
    ll_path chosen;
    size_t models, matches;
    char offered[512];
} ll_gguf_choice;

void ll_gguf_offer(ll_gguf_choice *choice, const char *path);
/* Offers a folder's files, and those of its own folders. */
ll_status ll_gguf_offer_folder(ll_gguf_choice *choice, const char *folder, ll_error *error);
/* Unless exactly one matches, fails with the choices. `how` says how to choose. */
ll_status ll_gguf_decide(const ll_gguf_choice *choice, const char *place, const char *how, ll_error *error);

#endif
