/* Writers that are killed, and entries that are damaged. The run that follows meets no fault, so it
 * must succeed with the right results, from a hit or after a miss. */
#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "faults/sweep.h"
#include "support/process.h"

enum { DAMAGE_TRIALS = 250, MAX_FILES = 32, OPEN_FOLDERS = 8, SECTOR_BYTES = 512 };

static const scenario *const caches[] = {&store_scenario, &kernel_cache_scenario,
                                         &stored_plan_scenario, &circuit_cache_scenario};

static void need_cpu(void)
{
    if (suite.info.backend != WS_BACKEND_CPU)
        test_skip("the files are the same on every device, and a GPU does not survive a fork");
}

static void conclude(const scenario *self, size_t trials)
{
    end_scenario(self);
    print_message("%28s: %zu trials, %zu hits, %zu misses\n", self->name, trials, found.hits,
                  found.misses);
    assert_that(!found.problems, "%s: %s", self->name, found.first_problem);
    assert_true(found.hits > 0 && found.misses > 0);
}

static bool is_killed_at(const scenario *self, size_t step)
{
    pid_t child = fork();
    assert_true(child >= 0);
    if (child == 0) {
        faults_arm((fault_plan){FAULT_KILL, .at = step});
        _exit(self->run() != WS_OK || found.problems);
    }

    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_that(status == 0 || status == SIGKILL, "a writer ended with status 0x%x", status);
    return status == SIGKILL;
}

static void kill_at_every_step(const scenario *self)
{
    begin_scenario(self);
    found = (findings){0};
    size_t kills = 0;
    for (reset_folder(self); !found.problems && is_killed_at(self, kills + 1); kills++) {
        if (self->inspect)
            self->inspect();
        run_once(self, NULL, kills + 1);
        reset_folder(self);
    }
    conclude(self, kills);
}

TEST(a_writer_can_be_killed_at_every_step)
{
    need_cpu();
#ifdef __SANITIZE_ADDRESS__
    test_skip("a thousand forks are slow under AddressSanitizer, and the plain build makes them");
#endif
    for (size_t at = 0; at < COUNT_OF(caches); at++)
        kill_at_every_step(caches[at]);
    kill_at_every_step(&saving_scenario);
}

static char files[MAX_FILES][TEST_PATH_BYTES];
static size_t file_count;

static int list_file(const char *path, const struct stat *facts, int kind, struct FTW *walk)
{
    if (kind == FTW_F && facts->st_size && strcmp(path + walk->base, "CACHEDIR.TAG") != 0)
        snprintf(files[file_count++], TEST_PATH_BYTES, "%s", path);
    return file_count == MAX_FILES;
}

/* As disks, power cuts and careless copies do it. */
static void damage_a_file(uint64_t *random)
{
    file_count = 0;
    nftw(path_of("store"), list_file, OPEN_FOLDERS, FTW_PHYS);
    assert_true(file_count > 0);
    const char *path = files[test_random(random) % file_count];
    uint64_t manner = test_random(random) % 7;

    size_t size;
    char *content =
        test_file_content(manner == 0 ? files[test_random(random) % file_count] : path, &size);
    size_t at = test_random(random) % (test_random(random) % 2 ? size : (size + 15) / 16);
    size_t run = size - at < SECTOR_BYTES ? size - at : SECTOR_BYTES;

    if (manner == 1)
        content[at] = (char)(content[at] ^ 1 << test_random(random) % 8);
    else if (manner == 2)
        memset(content + at, 0, run);
    else if (manner == 3)
        for (size_t index = 0; index < run; index++)
            content[at + index] = (char)test_random(random);
    else if (manner == 4)
        size = at;
    else if (manner == 5)
        size++;
    else if (manner == 6)
        size = 0;
    test_write_file(path, content, size);
    free(content);
}

TEST(entries_can_be_damaged_at_random)
{
    need_cpu();
    uint64_t random = 9;
    for (size_t at = 0; at < COUNT_OF(caches); at++) {
        begin_scenario(caches[at]);
        found = (findings){0};
        for (size_t trial = 1; trial <= DAMAGE_TRIALS && !found.problems; trial++) {
            damage_a_file(&random);
            run_once(caches[at], NULL, trial);
        }
        conclude(caches[at], DAMAGE_TRIALS);
    }
}

int run_damage_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_writer_can_be_killed_at_every_step),
        cmocka_unit_test(entries_can_be_damaged_at_random),
    };
    return cmocka_run_group_tests_name("damage", tests, NULL, NULL);
}
