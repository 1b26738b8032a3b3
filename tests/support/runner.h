/* What runs a suite's tests and counts their checks. It also defines test_check and test_stop. */
#ifndef LL_TESTS_SUPPORT_RUNNER_H
#define LL_TESTS_SUPPORT_RUNNER_H

#include "tests/support/test.h"

/* Runs the tests whose name contains `filter`. True if something was checked, and nothing failed. */
bool test_run_suite(const char *name, const char *filter);

#endif
