/* Rotary positions. */
#include "planner/models/rope.h"

#include <math.h>

#include "ops/operation.h"

static const char *const scalings[] = {
    [LL_ROPE_DEFAULT] = "default", [LL_ROPE_LINEAR] = "linear", [LL_ROPE_DYNAMIC] = "dynamic",
    [LL_ROPE_LLAMA3] = "llama3",   [LL_ROPE_YARN] = "yarn",
};

static double yarn_amplitude(double factor, double weight)
{
    return factor <= 1 ? 1 : 1 + 0.1 * weight * log(factor);
}

static void read_yarn(ll_json_reader *reader, ll_rope *rope)
{
    double mscale = ll_json_real(reader, "mscale", 0);
    double all_dim = ll_json_real(reader, "mscale_all_dim", 0);
    double amplitude = mscale > 0 && all_dim > 0
                           ? yarn_amplitude(rope->factor, mscale) / yarn_amplitude(rope->factor, all_dim)
                           : yarn_amplitude(rope->factor, 1);
    rope->amplitude = ll_json_real(reader, "attention_factor", amplitude);
    rope->low_turns = ll_json_real(reader, "beta_slow", 1);
    rope->high_turns = ll_json_real(reader, "beta_fast", 32);
    rope->truncate = ll_json_flag(reader, "truncate", true);
}

static void read_llama3(ll_json_reader *reader, ll_rope *rope)
{
    ll_json_require(reader, "low_freq_factor");
    ll_json_require(reader, "high_freq_factor");
    rope->low_turns = ll_json_real(reader, "low_freq_factor", 1);
    rope->high_turns = ll_json_real(reader, "high_freq_factor", 4);
}

static void read_scaling(ll_json_reader *reader, ll_rope *rope)
{
    size_t scaling = LL_ROPE_DEFAULT;
    const char *name = ll_json_text(reader, "rope_type", ll_json_text(reader, "type", "default"));
    if (reader->status == LL_OK)
        reader->status = ll_name_find(LL_NAME_LIST(scalings), "rope type", name, &scaling, reader->error);
    rope->scaling = (ll_rope_scaling)scaling;
    rope->theta = ll_json_real(reader, "rope_theta", rope->theta);
    if (rope->scaling == LL_ROPE_DEFAULT)
        return;
    ll_json_require(reader, "factor");
    rope->factor = ll_json_real(reader, "factor", 1);
    rope->original_length = ll_json_real(reader, "original_max_position_embeddings", rope->original_length);
    if (rope->scaling == LL_ROPE_YARN)
        read_yarn(reader, rope);
    if (rope->scaling == LL_ROPE_LLAMA3)
        read_llama3(reader, rope);
    if (rope->factor <= 0 || rope->original_length < 1 || rope->low_turns <= 0 ||
        rope->high_turns < rope->low_turns)
        ll_json_refuse(reader,
                       "its factors and length must be above 0, and its low end not above its high end");
}

ll_rope ll_rope_read(ll_json_reader *config, uint32_t max_length)
{
    ll_rope rope = {.theta = ll_json_real(config, "rope_theta", 10000),
                    .factor = 1,
                    .original_length = max_length,
                    .low_turns = 1,
                    .high_turns = 1,
                    .amplitude = 1};
    /* People add rope_scaling by hand to lengthen a context, so it overrides what was saved. */
    static const char *const keys[] = {"rope_parameters", "rope_scaling"};
    for (size_t i = 0; i < 2 && config->status == LL_OK; i++) {
        ll_json_reader reader = {ll_json_member(config->object, keys[i]), LL_OK, config->error};
        if (json_object_is_type(reader.object, json_type_object))
            read_scaling(&reader, &rope);
        else if (reader.object)
            ll_json_refuse(&reader, "it is not an object");
        config->status = ll_error_within(reader.status, config->error, "%s", keys[i]);
    }
    if (rope.theta <= 1)
        ll_json_refuse(config, "rope_theta must be above 1");
    return rope;
}

double ll_rope_reach(const ll_rope *rope, uint32_t max_length)
{
    bool stretches = rope->scaling == LL_ROPE_LINEAR || rope->scaling == LL_ROPE_YARN;
    return stretches ? fmax(max_length, rope->original_length * rope->factor) : max_length;
}

static double ramp(double value, double start, double end)
{
    return fmin(fmax((value - start) / fmax(end - start, 1e-3), 0), 1);
}

/* The pair that makes this many turns over the original length. */
static double pair_with_turns(const ll_rope *rope, uint32_t head_dim, double turns)
{
    return head_dim * log(rope->original_length / (2 * M_PI * turns)) / (2 * log(rope->theta));
}

/* 1 for a pair that is slowed by the whole factor, and 0 for one that is left alone. */
static double slowed_share(const ll_rope *rope, uint32_t head_dim, uint32_t pair, double frequency)
{
    if (rope->scaling == LL_ROPE_LLAMA3)
        return 1 - ramp(rope->original_length * frequency / (2 * M_PI), rope->low_turns, rope->high_turns);
    if (rope->scaling != LL_ROPE_YARN)
        return rope->scaling == LL_ROPE_LINEAR;
    double start = pair_with_turns(rope, head_dim, rope->high_turns);
    double end = pair_with_turns(rope, head_dim, rope->low_turns);
    return ramp(pair, fmax(rope->truncate ? floor(start) : start, 0),
                fmin(rope->truncate ? ceil(end) : end, head_dim - 1));
}

void ll_rope_table(const ll_rope *rope, uint32_t head_dim, uint32_t first, uint32_t count, float *rows)
{
    uint32_t pairs = head_dim / 2;
    float frequencies[LL_MOST_HEAD_DIM / 2];
    for (uint32_t pair = 0; pair < pairs; pair++) {
        double frequency = pow(rope->theta, -2.0 * pair / head_dim);
        double slowed = slowed_share(rope, head_dim, pair, frequency);
        frequencies[pair] = (float)(frequency * (1 - slowed + slowed / rope->factor));
    }
    for (uint32_t position = first; position < first + count; position++, rows += head_dim)
        for (uint32_t pair = 0; pair < pairs; pair++) {
            /* Models are trained with this product rounded to f32. */
            float angle = (float)position * frequencies[pair];
            rows[pair] = (float)rope->amplitude * cosf(angle);
            rows[pairs + pair] = (float)rope->amplitude * sinf(angle);
        }
}
