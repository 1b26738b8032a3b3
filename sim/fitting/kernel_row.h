/* One row of a table of timed kernels. */
#ifndef LL_SIM_FITTING_KERNEL_ROW_H
#define LL_SIM_FITTING_KERNEL_ROW_H

#include "planner/devices/device.h"

enum {
    LL_SIZE_M,
    LL_SIZE_N,
    LL_SIZE_K,
    LL_SIZE_BATCH,
    LL_SIZE_TOKENS,
    LL_SIZE_CONTEXT,
    LL_SIZE_HEADS,
    LL_SIZE_KV_HEADS,
    LL_SIZE_HEAD_DIM,
    LL_SIZE_WINDOW,
    LL_SIZE_EXPERTS,
    LL_SIZE_TOP_K,
    LL_SIZE_TP,
    LL_SIZE_EP,
    LL_SIZE_RANKS,
    LL_SIZE_BYTES,
    LL_SIZE_COUNT
};

#define LL_BIT(size) (1U << (size))

typedef struct ll_kernel_row {
    const ll_device *device;
    uint32_t size[LL_SIZE_COUNT];
    ll_format format;
    char variant[32]; /* in lower case */
    ll_family family;
    double ns;
} ll_kernel_row;

/* What a table's `op` names. */
typedef struct ll_kernel_kind {
    const char *name;
    ll_work_sample (*sample)(const ll_kernel_row *row);
    ll_family family;
    unsigned sizes; /* an LL_BIT of each that it reads */
} ll_kernel_kind;

ll_status ll_kernel_kind_find(const char *name, const ll_kernel_kind **kind, ll_error *error);

#endif
