#include "support/process.h"

#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef __APPLE__
#include <mach-o/dyld.h>
#endif

enum { SIGNAL_STATUS = 128 };

void test_build_path(char path[TEST_PATH_BYTES], const char *relative)
{
    char program[TEST_PATH_BYTES] = "";
#ifdef __APPLE__
    assert_that(_NSGetExecutablePath(program, &(uint32_t){sizeof program}) == 0,
                "cannot find myself");
#else
    assert_that(readlink("/proc/self/exe", program, sizeof program - 1) > 0, "cannot find myself");
#endif
    int folder = (int)(strrchr(program, '/') - program);
    int length = snprintf(path, TEST_PATH_BYTES, "%.*s/../%s", folder, program, relative);
    assert_that(length < TEST_PATH_BYTES, "the path of %s is too long", relative);
}

char *test_file_content(const char *path, size_t *size)
{
    struct stat facts;
    FILE *file = fopen(path, "rb");
    assert_that(file && fstat(fileno(file), &facts) == 0, "cannot open %s", path);

    char *content = calloc((size_t)facts.st_size + 1, 1);
    assert_that(content, "no memory for %s", path);
    size_t got = fread(content, 1, (size_t)facts.st_size, file);
    fclose(file);
    if (size)
        *size = got;
    return content;
}

int test_wait(pid_t child)
{
    int status = 0;
    assert_that(child > 0 && waitpid(child, &status, 0) == child, "there is no child to wait for");
    return WIFEXITED(status) ? WEXITSTATUS(status) : SIGNAL_STATUS + WTERMSIG(status);
}

void test_run(test_process *process, const char *const *words)
{
    static char *out;
    static char *err;
    char out_path[TEST_PATH_BYTES];
    char err_path[TEST_PATH_BYTES];
    test_scratch_path(out_path, "process.out");
    test_scratch_path(err_path, "process.err");
    test_write_file(out_path, "", 0);
    test_write_file(err_path, "", 0);

    const char *input = process->input ? process->input : "/dev/null";
    const char *output = process->output ? process->output : out_path;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, input, O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, output, O_WRONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, err_path, O_WRONLY, 0);

    pid_t child = 0;
    int failure = posix_spawnp(&child, words[0], &actions, NULL, (char *const *)words, environ);
    posix_spawn_file_actions_destroy(&actions);
    assert_that(!failure, "cannot run %s: %s", words[0], strerror(failure));
    process->status = test_wait(child);

    free(out);
    free(err);
    process->out = out = test_file_content(out_path, NULL);
    process->err = err = test_file_content(err_path, NULL);
}
