#include "backend/cpu/cuda_c/toolchain.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"

static bool is_program(const char *path)
{
    struct stat facts;
    return stat(path, &facts) == 0 && S_ISREG(facts.st_mode) && access(path, X_OK) == 0;
}

/* A link to ccache says nothing about the compiler behind it, which is further along the path. */
static bool is_compiler_cache(const char *path)
{
    char target[PATH_MAX];
    return realpath(path, target) && strstr(strrchr(target, '/'), "ccache");
}

static bool search_path(const char *name, ws_text *path)
{
    const char *folders = getenv("PATH");
    for (const char *at = folders ? folders : "/usr/bin:/bin"; *at; at += *at == ':') {
        int length = (int)strcspn(at, ":");
        path->count = 0;
        if (length && ws_text_print(path, "%.*s/%s", length, at, name) == WS_OK &&
            is_program(path->items) && !is_compiler_cache(path->items))
            return true;
        at += length;
    }
    return false;
}

ws_status ws_toolchain_find(ws_text *path)
{
    const char *chosen = getenv("WARMSTART_CXX");
    if (chosen && *chosen) {
        if (strchr(chosen, '/') && is_program(chosen))
            return ws_text_print(path, "%s", chosen);
        if (!strchr(chosen, '/') && search_path(chosen, path))
            return WS_OK;
        WS_TRY(path->status);
        return ws_fail(WS_UNAVAILABLE,
                       "CUDA C on the CPU needs a C++ compiler, and WARMSTART_CXX names `%s`, "
                       "which is not a program",
                       chosen);
    }

    if (search_path("c++", path) || search_path("g++", path) || search_path("clang++", path))
        return WS_OK;
    WS_TRY(path->status);
    return ws_fail(WS_UNAVAILABLE, "CUDA C on the CPU needs a C++ compiler: install g++ or "
                                   "clang++, or name one in WARMSTART_CXX");
}

/* As a new process takes them, with NULL after the last. */
static ws_status split_words(const ws_text *list, ws_string_array *words)
{
    WS_TRY(ws_split_words(list, words));
    return ws_array_push(words, NULL);
}

/* Leaves out what would change the code behind the cache's back, or the language of the log. */
static void copy_environment(const char *folder, ws_text *variables)
{
    static const char *const dropped[] = {"CPATH=",
                                          "CPLUS_INCLUDE_PATH=",
                                          "GCC_EXEC_PREFIX=",
                                          "COMPILER_PATH=",
                                          "LD_PRELOAD=",
                                          "DEPENDENCIES_OUTPUT=",
                                          "CCC_OVERRIDE_OPTIONS=",
                                          "SUNPRO_DEPENDENCIES=",
                                          "LC_ALL=",
                                          "TMPDIR="};

    for (char **variable = environ; variable && *variable; variable++) {
        bool kept = true;
        for (size_t index = 0; index < WS_COUNT_OF(dropped); index++)
            kept &= !ws_starts_with(*variable, dropped[index]);
        if (kept)
            ws_add_word(variables, "%s", *variable);
    }
    ws_add_word(variables, "LC_ALL=C");
    ws_add_word(variables, "TMPDIR=%s", folder);
}

/* Returns an errno. The caller's thread may block or ignore signals that the compiler needs. */
static int spawn(char *const *words, char *const *variables, const char *log_path, pid_t *child)
{
    posix_spawn_file_actions_t files;
    posix_spawnattr_t attributes;
    sigset_t none, all;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawn_file_actions_init(&files);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

    int error = posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    if (!error)
        error = posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, log_path,
                                                 O_WRONLY | O_CREAT | O_TRUNC, S_IRUSR | S_IWUSR);
    if (!error)
        error = posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO);
    if (!error)
        error = posix_spawn(child, words[0], &files, &attributes, words, variables);

    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    return error;
}

static ws_status run(char *const *words, char *const *variables, const char *log_path, ws_text *log)
{
    pid_t child;
    int error = spawn(words, variables, log_path, &child);
    if (error)
        return ws_fail(error == ENOMEM ? WS_NO_MEMORY : WS_UNAVAILABLE,
                       "cannot run the C++ compiler %s: %s", words[0], strerror(error));

    int outcome = 0;
    pid_t waited;
    do
        waited = waitpid(child, &outcome, 0);
    while (waited < 0 && errno == EINTR);

    size_t start = log->count;
    WS_TRY(ws_file_read(log_path, log));

    /* In a program that ignores SIGCHLD, or reaps every child itself, only the log can tell. */
    if (waited < 0)
        return strstr(log->items + start, "error: ") ? WS_COMPILE_ERROR : WS_OK;
    if (WIFSIGNALED(outcome))
        return ws_fail(WS_UNAVAILABLE, "the C++ compiler %s was ended by signal %d", words[0],
                       WTERMSIG(outcome));
    return WEXITSTATUS(outcome) == 0 ? WS_OK : WS_COMPILE_ERROR;
}

ws_status ws_toolchain_run(const ws_text *command, const char *folder, ws_text *log)
{
    ws_text environment = {0}, log_path = {0};
    ws_string_array words = {0}, variables = {0};
    copy_environment(folder, &environment);

    ws_status status = ws_text_print(&log_path, "%s/log", folder);
    if (status == WS_OK)
        status = split_words(command, &words);
    if (status == WS_OK)
        status = split_words(&environment, &variables);
    if (status == WS_OK)
        status =
            run((char *const *)words.items, (char *const *)variables.items, log_path.items, log);

    ws_array_free(&words);
    ws_array_free(&variables);
    ws_text_free(&environment);
    ws_text_free(&log_path);
    return status;
}
