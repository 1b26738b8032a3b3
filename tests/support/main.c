/* Runs one suite in a scratch folder. An argument keeps the tests whose name contains it. */
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "tests/support/runner.h"

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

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
    nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    return passed ? 0 : 1;
}
