/* The devices of the conformance suites. devices.c lists the CPU's, and tests/cuda/devices.c a GPU's. */
#ifndef LL_TESTS_SUPPORT_DEVICES_H
#define LL_TESTS_SUPPORT_DEVICES_H

#include "tests/support/rig.h"

void on_every_device(void (*test)(test_rig *rig));

/* Defines a test whose body runs once for each device. */
#define ON_EVERY_DEVICE(name)                                                                                \
    static void name##_on(test_rig *rig);                                                                    \
    static void name(void)                                                                                   \
    {                                                                                                        \
        on_every_device(name##_on);                                                                          \
    }                                                                                                        \
    static void name##_on(test_rig *rig)

#endif
