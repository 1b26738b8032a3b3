/* Each reader, with what it has read put into a few words. Failures go to test_error. */
#ifndef LL_TESTS_SUPPORT_DESCRIPTIONS_H
#define LL_TESTS_SUPPORT_DESCRIPTIONS_H

#include <stdio.h>

#include <loadline/status.h>

typedef ll_status test_describer(const char *path, FILE *out);

test_describer describe_requests, describe_hints, describe_buffers, describe_observation, describe_table,
    describe_graph, describe_operators, describe_device, describe_scenario, describe_model,
    describe_quantized, describe_index;

#endif
