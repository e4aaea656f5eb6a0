/* Runs compile.py, once for each text. */
#include <dlfcn.h>
#include <limits.h>
#include <unistd.h>

#include "metal/double/inside.h"

enum { LOG_BYTES = 1 << 14 };

typedef struct result {
    struct result *older;
    char *text;
    const msl_function *functions;
    char log[LOG_BYTES];
} result;

static void compile_in(const char *folder, result *made)
{
    char source[PATH_MAX], library[PATH_MAX], command[3 * PATH_MAX];
    snprintf(source, sizeof source, "%s/program_source", folder);
    snprintf(library, sizeof library, "%s/library.so", folder);
    snprintf(command, sizeof command, "LC_ALL=C python3 -S '%s' %s %s 2>&1", DOUBLE_COMPILER,
             source, library);

    FILE *file = fopen(source, "we");
    require(file && fputs(made->text, file) >= 0 && fclose(file) == 0, "cannot write %s", source);

    FILE *output = popen(command, "re");
    require(output, "cannot run %s", command);
    made->log[fread(made->log, 1, LOG_BYTES - 1, output)] = 0;
    if (pclose(output) == 0) {
        void *loaded = dlopen(library, RTLD_NOW | RTLD_LOCAL);
        require(loaded, "%s", dlerror());
        made->functions = *(const msl_function **)dlsym(loaded, "msl_functions");
    }
    unlink(source);
    unlink(library);
}

const msl_function *compile_source(const char *text, const char **log)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static result *newest;

    pthread_mutex_lock(&lock);
    result *found = newest;
    while (found && strcmp(found->text, text) != 0)
        found = found->older;

    if (!found) {
        char folder[] = "/tmp/metal-double-XXXXXX";
        found = calloc(1, sizeof *found);
        require(found && (found->text = strdup(text)) && mkdtemp(folder), "cannot start a compile");
        compile_in(folder, found);
        rmdir(folder);
        found->older = newest;
        newest = found;
    }
    pthread_mutex_unlock(&lock);

    *log = found->log;
    return found->functions;
}
