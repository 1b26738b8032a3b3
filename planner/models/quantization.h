/* How a checkpoint says that it is quantized: which modules, and with what scales. */
#ifndef LL_PLANNER_MODELS_QUANTIZATION_H
#define LL_PLANNER_MODELS_QUANTIZATION_H

#include "planner/models/patterns.h"
#include "planner/models/schemes.h"

typedef struct ll_quantization_rule {
    ll_pattern modules;
    ll_scheme scheme;
} ll_quantization_rule;

/* All zeros is a model that is not quantized. */
typedef struct ll_quantization {
    const char *method;          /* as configs name it, or NULL */
    ll_quantization_rule *rules; /* the first that matches holds */
    size_t count, capacity;
    ll_scheme others; /* of the matrices that no rule matches */
    ll_scheme head;   /* which is quantized only where the config singles it out */
    ll_format format; /* that it goes by: of those others, or else the narrowest */
    ll_format cache;  /* the KV cache's, if the checkpoint was calibrated for one */
} ll_quantization;

/* Reads a quantization_config, or hf_quant_config.json's "quantization". `floats` is the model's format. An
 * unknown method is refused by name. The caller frees the result, after a failure too. */
ll_status ll_quantization_read(json_object *config, ll_format floats, ll_quantization *quantization,
                               ll_error *error);
void ll_quantization_free(ll_quantization *quantization);

/* Of a matrix, named as for ll_pattern_matches. */
ll_scheme ll_scheme_of(const ll_quantization *quantization, const char *module, uint32_t layer);

#endif
