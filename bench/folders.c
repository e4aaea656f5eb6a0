#include <errno.h>
#include <ftw.h>
#include <stdlib.h>
#include <string.h>

#include "bench.h"

enum { OPEN_FOLDERS = 16 };

cli_result bench_make_folder(char **folder)
{
    const char *parent = getenv("TMPDIR");
    *folder = cli_format("%s/warmstart-bench-XXXXXX", parent && *parent ? parent : "/tmp");
    if (mkdtemp(*folder))
        return CLI_DONE;

    cli_result result = cli_fail("cannot create %s: %s", *folder, strerror(errno));
    free(*folder);
    *folder = NULL;
    return result;
}

static int remove_file(const char *path, const struct stat *facts, int kind, struct FTW *walk)
{
    (void)facts, (void)kind, (void)walk;
    remove(path);
    return 0;
}

void bench_remove_folder(char *folder)
{
    if (folder)
        nftw(folder, remove_file, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
    free(folder);
}
