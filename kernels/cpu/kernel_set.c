/* Choosing a kernel set that this processor can run. */
#include "kernels/cpu/kernel_set.h"

#include "base/array.h"

#if defined(__x86_64__)
#include <cpuid.h>

static const ll_kernel_set *avx2(void)
{
    /* Not every compiler's builtin knows F16C. */
    unsigned int words[4] = {0};
    bool has_f16c = __get_cpuid(1, &words[0], &words[1], &words[2], &words[3]) && (words[2] & bit_F16C);
    return has_f16c && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") ? ll_avx2_kernels
                                                                                       : NULL;
}

static const ll_kernel_set *avx512(void)
{
    bool has_all = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
                   __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
    return has_all ? ll_avx512_kernels : NULL;
}
#else
static const ll_kernel_set *avx2(void)
{
    return NULL;
}

static const ll_kernel_set *avx512(void)
{
    return NULL;
}
#endif

static const ll_kernel_set *neon(void)
{
#if defined(__aarch64__)
    return ll_neon_kernels;
#else
    return NULL;
#endif
}

static const ll_kernel_set *reference(void)
{
    return &ll_reference_kernels;
}

/* The fastest first. */
static const struct {
    const char *name;
    const ll_kernel_set *(*if_usable)(void);
} sets[] = {{"avx512", avx512}, {"avx2", avx2}, {"neon", neon}, {"reference", reference}};

static size_t fastest_usable(void)
{
    size_t index = 0;
    while (index + 1 < LL_COUNT(sets) && !sets[index].if_usable())
        index++;
    return index;
}

ll_status ll_kernel_set_find(const char *name, const ll_kernel_set **set, ll_error *error)
{
    size_t index = fastest_usable();
    if (name)
        LL_TRY(ll_name_find(LL_NAMES(sets), "kernel set", name, &index, error));
    *set = sets[index].if_usable();
    if (!*set)
        return LL_FAIL(error, LL_ENVIRONMENT, "this processor cannot run the %s kernels; its fastest are %s",
                       sets[index].name, sets[fastest_usable()].name);
    return LL_OK;
}
