/* Runs a suite under CUnit. */
#include "tests/support/runner.h"

#include <CUnit/Basic.h>
#include <stdlib.h>
#include <string.h>

void test_check(bool holds, const char *text, const char *file, unsigned line)
{
    CU_assertImplementation(holds, line, text, file, "", CU_FALSE);
}

void test_stop(const char *text, const char *file, unsigned line)
{
    CU_assertImplementation(CU_FALSE, line, text, file, "", CU_TRUE);
    abort();
}

bool test_run_suite(const char *name, const char *filter)
{
    if (CU_initialize_registry() != CUE_SUCCESS)
        return false;
    CU_pSuite suite = CU_add_suite(name, NULL, NULL);
    for (const test_case *test = tests; test->name; test++)
        if (strstr(test->name, filter))
            CU_add_test(suite, test->name, test->run);
    CU_basic_set_mode(CU_BRM_VERBOSE);
    CU_basic_run_tests();
    bool passed = CU_get_number_of_failures() == 0 && CU_get_number_of_asserts() > 0;
    CU_cleanup_registry();
    return passed;
}
