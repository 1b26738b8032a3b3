/* The patterns by which quantization configs name modules: whole components of a name, globs, and regular
 * expressions after "re:". */
#ifndef LL_PLANNER_MODELS_PATTERNS_H
#define LL_PLANNER_MODELS_PATTERNS_H

#include <regex.h>
#include <stdint.h>

#include "base/error.h"

typedef struct ll_pattern {
    char *text;
    regex_t *expression; /* or NULL */
    uint32_t layer;      /* the only one that it can match, or UINT32_MAX */
    bool glob, multimodal;
} ll_pattern;

/* The caller frees the pattern, after a failure too. */
ll_status ll_pattern_compile(const char *text, ll_pattern *pattern, ll_error *error);
void ll_pattern_free(ll_pattern *pattern);

/* `module` is a whole name in a text-only checkpoint, and lies in `layer`. A pattern also matches what lies
 * inside the module that it names. */
bool ll_pattern_matches(const ll_pattern *pattern, const char *module, uint32_t layer);

#endif
