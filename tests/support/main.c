/* Runs one suite in a scratch folder. An argument keeps the tests whose name contains it. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "tests/support/runner.h"

int main(int argc, char **argv)
{
    const char *temporary = getenv("TMPDIR");
    char folder[4096];
    snprintf(folder, sizeof folder, "%s/loadline-test-XXXXXX", temporary ? temporary : "/tmp");
    if (!mkdtemp(folder) || chdir(folder) != 0) {
        perror(folder);
        return 1;
    }
    test_isolate();
    bool passed = test_run_suite(argv[0], argc > 1 ? argv[1] : "");
    test_remove(folder);
    return passed ? 0 : 1;
}
