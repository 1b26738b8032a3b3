/* Starting the built program, whose path the build gives as PROGRAM. */
#include "tests/support/program.h"

#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/array.h"
#include "base/text.h"
#include "tests/support/test.h"

pid_t test_start(const char *line, const char *out)
{
    char copy[512];
    char *words[32] = {PROGRAM};
    ll_copy(copy, sizeof copy, line);
    char *rest = copy;
    for (size_t i = 1; rest && i + 1 < LL_COUNT(words); i++)
        words[i] = strsep(&rest, " ");
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "in", O_RDONLY | O_CREAT, 0600);
    posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, out, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    posix_spawn_file_actions_addopen(&files, STDERR_FILENO, "err", O_WRONLY | O_CREAT | O_TRUNC, 0600);
    pid_t child = 0;
    int failure = posix_spawn(&child, PROGRAM, &files, NULL, words, environ);
    posix_spawn_file_actions_destroy(&files);
    REQUIRE(failure == 0);
    return child;
}

int test_finish(pid_t child)
{
    int status = 0;
    CHECK(waitpid(child, &status, 0) == child);
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

void check_file(const char *path, const char *part)
{
    char *text = test_read(path, NULL);
    CHECK_CONTAINS(text, part);
    free(text);
}

void check_command(const char *line, int status, const char *part)
{
    CHECK_EQUAL(test_finish(test_start(line, "out")), status);
    check_file(status < 2 ? "out" : "err", part);
}
