/* Kernel targets. */
#include <loadline/values.h>

#include <stdio.h>
#include <string.h>

#include "base/text.h"

const ll_kernel_target LL_GB10_QWEN3_NVFP4 = {"sm_121", "qwen3-next-80b-a3b", "nvfp4"};
const ll_kernel_target LL_GB10_QWEN35_NVFP4 = {"sm_121", "qwen3.5-35b-a3b", "nvfp4"};
const ll_kernel_target LL_GB10_QWEN35_122B_NVFP4 = {"sm_121", "qwen3.5-122b-a10b", "nvfp4"};

static void cut_to_base_sm(char *arch)
{
    if (!ll_starts_with(arch, "sm_"))
        return;
    size_t digits = strspn(arch + 3, "0123456789");
    if (digits > 0)
        arch[3 + digits] = '\0';
}

ll_status ll_kernel_target_init(ll_kernel_target *target, const char *arch, const char *model,
                                const char *quant, ll_error *error)
{
    ll_kernel_target made = {0};
    if (!ll_copy(made.arch, sizeof made.arch, arch) || !ll_copy(made.model, sizeof made.model, model) ||
        !ll_copy(made.quant, sizeof made.quant, quant))
        return LL_REFUSE(error, "a part of the target (%.40s, %.140s, %.40s) is too long", arch, model,
                         quant);
    cut_to_base_sm(made.arch);
    *target = made;
    return LL_OK;
}

bool ll_kernel_target_equal(const ll_kernel_target *a, const ll_kernel_target *b)
{
    return strcmp(a->arch, b->arch) == 0 && strcmp(a->model, b->model) == 0 &&
           strcmp(a->quant, b->quant) == 0;
}

uint64_t ll_kernel_target_hash(const ll_kernel_target *target)
{
    uint64_t hash = ll_hash(LL_HASH_SEED, target->arch, strlen(target->arch) + 1);
    hash = ll_hash(hash, target->model, strlen(target->model) + 1);
    return ll_hash(hash, target->quant, strlen(target->quant) + 1);
}

bool ll_kernel_target_model_contains(const ll_kernel_target *target, const char *substring)
{
    return strstr(target->model, substring) != NULL;
}

int ll_kernel_target_print(const ll_kernel_target *target, char *text, size_t size)
{
    return snprintf(text, size, "(%s, %s, %s)", target->arch, target->model, target->quant);
}
