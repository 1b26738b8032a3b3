/* The libFuzzer program. $FUZZ_TARGET names the target, and without it the program lists them all.
 * It adds the target's seeds to corpus/, and writes what it tries, in the current folder. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "tests/fuzz/target.h"

int LLVMFuzzerInitialize(const int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t capacity, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *bytes, size_t size, size_t capacity);

static const fuzz_target *target;

void test_stop(const char *text, const char *file, unsigned line)
{
    fprintf(stderr, "%s:%u: failed: %s\n", file, line, text);
    abort();
}

void test_check(bool holds, const char *text, const char *file, unsigned line)
{
    if (!holds)
        test_stop(text, file, line);
}

void fuzz_seed(const void *bytes, size_t size)
{
    char path[64];
    snprintf(path, sizeof path, "corpus/seed-%016" PRIx64, ll_hash(LL_HASH_SEED, bytes, size));
    fuzz_write(path, (fuzz_case){bytes, size});
}

int LLVMFuzzerInitialize(const int *argc, char ***argv)
{
    (void)argc, (void)argv;
    const char *name = getenv("FUZZ_TARGET");
    for (size_t i = 0; (target = fuzz_target_at(i)) && !(name && strcmp(name, target->name) == 0); i++)
        if (!name)
            puts(target->name);
    if (!name)
        exit(0);
    REQUIRE(target);
    test_isolate();
    target->sow();
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    fuzz_try(target, bytes, size);
    return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t capacity, unsigned seed)
{
    ll_random random = {seed};
    return ll_random_next(&random) % 2 ? fuzz_mutate(&random, (char *)bytes, size, capacity)
                                       : LLVMFuzzerMutate(bytes, size, capacity);
}
