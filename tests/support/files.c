#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "support/support.h"

enum { OPEN_FOLDERS = 16 };

static char scratch[TEST_PATH_BYTES];
static pid_t scratch_owner;

static void join(char path[TEST_PATH_BYTES], const char *folder, const char *relative)
{
    int length = snprintf(path, TEST_PATH_BYTES, "%s/%s", folder, relative);
    assert_that(length < TEST_PATH_BYTES, "the path of %s is too long", relative);
}

void test_shared_path(char path[TEST_PATH_BYTES], const char *relative)
{
    const char *folder = getenv("WARMSTART_SHARED_DIR");
    if (!folder || !*folder)
        folder = "../shared";

    join(path, folder, "circuits");
    if (access(path, R_OK) != 0)
        test_skip_outside_ci("the reference data is not in ../shared or $WARMSTART_SHARED_DIR");
    join(path, folder, relative);
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *walk)
{
    (void)facts, (void)kind, (void)walk;
    remove(path);
    return 0;
}

void test_remove_folder(const char *path)
{
    nftw(path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}

static void remove_scratch(void)
{
    if (getpid() == scratch_owner)
        test_remove_folder(scratch);
}

void test_scratch_path(char path[TEST_PATH_BYTES], const char *relative)
{
    if (!scratch_owner) {
        const char *parent = getenv("TMPDIR");
        join(scratch, parent && *parent ? parent : "/tmp", "warmstart-test-XXXXXX");
        assert_that(mkdtemp(scratch), "cannot create %s", scratch);
        scratch_owner = getpid();
        atexit(remove_scratch);
    }
    join(path, scratch, relative);
}

void test_write_file(const char *path, const void *data, size_t size)
{
    FILE *file = fopen(path, "wb");
    assert_that(file, "cannot create %s", path);
    size_t written = fwrite(data, 1, size, file);
    assert_that(fclose(file) == 0 && written == size, "cannot write %s", path);
}
