/* The launches that a calibration times. They cover the shapes of models in general, and no model's own. */
#ifndef LL_EXEC_PROBES_H
#define LL_EXEC_PROBES_H

#include "ops/work.h"

typedef struct ll_probe {
    ll_op op;
    uint32_t sequences, new_tokens, context; /* the sequences are all alike */
} ll_probe;

enum {
    LL_MOST_PROBES = 192
};

/* In each class, the cheap ones come first. Returns how many there are. */
size_t ll_list_probes(ll_probe probes[LL_MOST_PROBES]);
/* Limits that hold every probe. */
ll_limits ll_probe_limits(const ll_probe *probes, size_t count);

ll_work ll_probe_work(const ll_probe *probe);
/* What it must fetch from afar: its matrix, its cache, or else its input, which in a model another core has
 * just written. */
uint64_t ll_probe_cold_bytes(const ll_probe *probe);

#endif
