/* A cache's folder under many processes, their deaths, and failing disks and allocations. */
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "kernel/scripted.h"
#include "support/allocations.h"
#include "support/faults.h"

enum { PROCESSES = 16, KERNELS = 6 };

static void fail_the_cache(fault_plan plan)
{
    char folder[TEST_PATH_BYTES];
    static char part[TEST_PATH_BYTES + sizeof "/cache"];
    assert_non_null(getcwd(folder, sizeof folder));
    snprintf(part, sizeof part, "%s/cache", folder);
    plan.path_part = part;
    faults_arm(plan);
}

static pid_t start_child(fault_plan plan, int kernels)
{
    pid_t child = fork();
    assert_true(child >= 0);
    if (child > 0)
        return child;

    alarm(CHILD_SECONDS);
    fail_the_cache(plan);
    for (int number = 0; number < kernels; number++)
        if (!builds(number, "one"))
            _exit(1);
    _exit(0);
}

static void take_a_while(void)
{
    usleep(10000);
}

TEST(processes_compile_each_kernel_once_between_them)
{
    pid_t children[PROCESSES];
    during_compile = take_a_while;
    for (int at = 0; at < PROCESSES; at++)
        children[at] = start_child((fault_plan){0}, KERNELS);
    for (int at = 0; at < PROCESSES; at++)
        assert_true(survives(children[at]));
    assert_int_equal(*compiles, KERNELS);
    assert_int_equal(rig_count_files("cache", ".lock") + rig_count_files("cache", ".part"), 0);
}

TEST(processes_survive_deaths_stale_handles_and_clearing)
{
    pid_t children[PROCESSES];
    during_compile = take_a_while;
    for (int at = 0; at < PROCESSES; at++) {
        fault_plan plan = {FAULT_KILL, .at = at % 4 ? 0 : 50 + (size_t)at,
                           .stale_seed = (uint64_t)at};
        children[at] = start_child(plan, KERNELS);
    }

    int killed = 0;
    for (int at = 0; at < PROCESSES; at++) {
        assert_ok(ws_store_clear(ws_kernel_cache_disk(cache), NULL));
        killed += !survives(children[at]);
    }
    assert_true(killed > 0);

    ws_store_stats stats = {.struct_size = sizeof stats};
    assert_ok(ws_store_verify(ws_kernel_cache_disk(cache), &stats));
    assert_int_equal(stats.damaged_entries, 0);
}

TEST(a_writer_can_be_killed_at_every_step)
{
    size_t step = 1;
    size_t parts_left = 0;
    for (; !survives(start_child((fault_plan){FAULT_KILL, .at = step}, 1)); step++) {
        parts_left += rig_count_files("cache", ".part");
        assert_true(builds(0, "one"));
        assert_int_not_equal(report.miss, WS_MISS_DISK);
        assert_ok(ws_store_clear(ws_kernel_cache_disk(cache), NULL));
        assert_int_equal(rig_count_files("cache", ".part"), 0);
    }
    assert_true(parts_left >= 3);
}

static void stop_self(void)
{
    raise(SIGSTOP);
}

TEST(a_stopped_compiler_is_waited_for_only_so_long)
{
    during_compile = stop_self;
    pid_t child = start_child((fault_plan){0}, 1);
    assert_int_equal(waitpid(child, NULL, WUNTRACED), child);

    during_compile = NULL;
    replace_cache(NULL, (ws_kernel_cache_options){.max_wait = MILLISECONDS(30)});
    bool is_right = builds(0, "one");
    kill(child, SIGKILL);
    assert_false(survives(child));
    assert_true(is_right && report.seconds >= 0.03);
}

TEST(a_full_or_read_only_disk_costs_one_warning)
{
    const fault_plan plans[] = {{FAULT_CREATE, 1, true, .error = EROFS},
                                {FAULT_WRITE, 1, true, .error = ENOSPC}};
    for (size_t at = 0; at < COUNT_OF(plans); at++) {
        fail_the_cache(plans[at]);
        rig_warnings = 0;
        replace_cache(NULL, (ws_kernel_cache_options){0});
        for (int number = 0; number < KERNELS; number++)
            assert_true(builds(number, "one"));

        assert_int_equal(rig_warnings, 1);
        assert_has(rig_last_warning, strerror(at ? ENOSPC : EROFS));
        assert_int_equal(rig_stats(cache).disk_errors, KERNELS);
        assert_int_equal(rig_count_files("cache", ".part"), 0);
    }
}

TEST(a_failed_allocation_never_leaves_stale_code)
{
    int step = 0;
    for (bool has_failed = true; has_failed; step++) {
        assert_ok(ws_store_clear(ws_kernel_cache_disk(cache), NULL));
        rig_write("value.h", "one");
        allocation_countdown = (size_t)step + 1;
        for (int round = 0; round < 2; round++)
            assert_that(builds(0, "one") || strstr(ws_last_error(), "out of host memory"),
                        "at allocation %d: %s", step + 1, ws_last_error());
        has_failed = !allocation_countdown;
        allocation_countdown = 0;

        rig_write("value.h", "two");
        assert_true(builds(0, "two"));
    }
    assert_true(step > 20);
}

TEST(a_header_that_cannot_be_looked_for_may_have_appeared)
{
    source.code = "#if __has_include(\"./extra.h\")\n#endif\n#include \"value.h\"\n";
    assert_true(builds(0, "one"));
    rig_write("extra.h", "");
    faults_arm((fault_plan){FAULT_FILE, 1, true, .error = EIO, .path_part = "extra.h"});
    assert_true(builds(0, "one"));
    assert_has(report.reason, "extra.h cannot be looked for");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scripted_test(processes_compile_each_kernel_once_between_them),
        scripted_test(processes_survive_deaths_stale_handles_and_clearing),
        scripted_test(a_writer_can_be_killed_at_every_step),
        scripted_test(a_stopped_compiler_is_waited_for_only_so_long),
        scripted_test(a_full_or_read_only_disk_costs_one_warning),
        scripted_test(a_failed_allocation_never_leaves_stale_code),
        scripted_test(a_header_that_cannot_be_looked_for_may_have_appeared),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
