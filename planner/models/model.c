/* Reading config.json: the table of architectures, and what all of them share. */
#include "planner/models/model.h"

#include <string.h>

#include "base/array.h"

static const ll_architecture *const architectures[] = {&ll_gpt2, &ll_llama, &ll_mistral, &ll_qwen2,
                                                       &ll_qwen3};

/* A name in a config, and the enumerator that it stands for. */
typedef struct choice {
    const char *name;
    int value;
} choice;

static const choice activations[] = {
    {"silu", LL_SILU},          {"swish", LL_SILU},          {"gelu", LL_GELU_ERF},
    {"gelu_new", LL_GELU_TANH}, {"gelu_fast", LL_GELU_TANH}, {"gelu_pytorch_tanh", LL_GELU_TANH},
    {"relu", LL_RELU},
};

static const choice dtypes[] = {{"float32", LL_F32}, {"float16", LL_F16}, {"bfloat16", LL_BF16}};

static size_t read_choice(ll_json_reader *config, ll_names names, const char *key, const char *fallback)
{
    size_t index = 0;
    const char *name = ll_json_text(config, key, fallback);
    if (config->status == LL_OK)
        config->status = ll_name_find(names, key, name, &index, config->error);
    return index;
}

uint32_t ll_config_size(ll_json_reader *config, const char *key, uint32_t most, uint32_t fallback)
{
    if (fallback == 0)
        ll_json_require(config, key);
    return (uint32_t)ll_json_whole(config, key, 1, most, fallback ? fallback : 1);
}

ll_activation ll_config_activation(ll_json_reader *config, const char *key, const char *fallback)
{
    return (ll_activation)activations[read_choice(config, LL_NAMES(activations), key, fallback)].value;
}

static const ll_architecture *find_architecture(ll_json_reader *config)
{
    ll_json_require(config, "model_type");
    const char *model_type = ll_json_text(config, "model_type", "");
    char known[256] = "";
    for (size_t i = 0; i < LL_COUNT(architectures); i++) {
        if (ll_same_name(architectures[i]->model_type, model_type))
            return architectures[i];
        ll_append(known, sizeof known, "%s%s", i ? ", " : "", architectures[i]->model_type);
    }
    ll_json_refuse(config, "the architecture \"%.60s\" is not supported; loadline knows %s", model_type,
                   known);
    return NULL;
}

static void read_storage(ll_json_reader *config, ll_model *model)
{
    const char *key = ll_json_member(config->object, "dtype") ? "dtype" : "torch_dtype";
    model->format = (ll_format)dtypes[read_choice(config, LL_NAMES(dtypes), key, "float32")].value;
    ll_json_reader quantization = {ll_json_member(config->object, "quantization_config"), LL_OK, NULL};
    if (!quantization.object)
        quantization.object = ll_json_member(config->object, "quantization");
    if (quantization.object)
        ll_copy(model->quantization, sizeof model->quantization,
                ll_json_text(&quantization, "quant_method", "an unnamed method"));
}

static void check_dimensions(ll_json_reader *config, const ll_model *model)
{
    if (model->epsilon > 1)
        ll_json_refuse(config, "the norms' epsilon is %g; it must be at most 1", model->epsilon);
    if (model->heads % model->kv_heads != 0)
        ll_json_refuse(config, "%u attention heads cannot share %u KV heads evenly", model->heads,
                       model->kv_heads);
    if (model->head_dim == 0 || model->head_dim > LL_MOST_HEAD_DIM)
        ll_json_refuse(config, "a head is %u wide; it must be from 1 to %d", model->head_dim,
                       LL_MOST_HEAD_DIM);
    if (!model->architecture->names->positions && model->head_dim % 2 != 0)
        ll_json_refuse(config, "a head is %u wide, and rotary positions need an even width", model->head_dim);
    if ((uint64_t)model->heads * model->head_dim > LL_MOST_WIDTH)
        ll_json_refuse(config, "the heads are together more than %d wide", LL_MOST_WIDTH);
}

ll_status ll_model_parse(const char *text, size_t length, const char *path, ll_model *model, ll_error *error)
{
    ll_json_reader config = {NULL, LL_OK, error};
    LL_TRY(ll_json_parse(text, length, path, 1, &config.object, error));
    *model = (ll_model){.architecture = find_architecture(&config)};
    if (model->architecture) {
        read_storage(&config, model);
        model->architecture->read(&config, model);
        check_dimensions(&config, model);
    }
    json_object_put(config.object);
    return ll_error_within(config.status, error, "%s", path);
}
