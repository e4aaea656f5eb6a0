/* What a compile stores, and what may change before it or while it runs. */
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "kernel/scripted.h"

/* A change here would strand every cache that has been shipped. */
TEST(the_stored_form_of_a_kernel_is_frozen)
{
    static const char ending[] = "one\0kernel0\0\3"
                                 "\x0a\x1c\x6d\x4c\xf4\x1e\xb4\x99\x91\x1f\xab\xa7\x32\x1f\xe1\xa0"
                                 "value.h\0kernel kernel0 from source for sm_90";
    enum { STORE_HEADER_BYTES = 64, RECORD_HEAD_BYTES = 176 };
    assert_true(builds(0, "one"));

    size_t size;
    char *entry =
        test_file_content("cache/store-1/be/be14132075ea14154d34bb6499f61100.blob", &size);
    assert_int_equal(size, STORE_HEADER_BYTES + RECORD_HEAD_BYTES + sizeof ending - 1);
    assert_memory_equal(entry + STORE_HEADER_BYTES, "warmcode\1\0\0\0\7\0\0\0\3", 17);
    assert_memory_equal(entry + STORE_HEADER_BYTES + RECORD_HEAD_BYTES, ending, sizeof ending - 1);
    free(entry);
}

TEST(another_build_of_the_compiler_is_a_miss)
{
    assert_true(builds(0, "one"));
    build_id = "1.0, second build";
    assert_true(builds(0, "one"));
    assert_string_equal(report.reason, "the compiler changed");

    build_id = "1.0, first build";
    assert_true(builds(0, "one"));
    assert_int_equal(*compiles, 2);
}

TEST(without_a_compiler_current_code_is_still_served)
{
    assert_true(builds(0, "one"));
    build_id = NULL;
    assert_true(builds(0, "one"));

    rig_write("value.h", "two");
    assert_false(builds(0, "one"));
    assert_has(ws_last_error(), "header value.h changed");
    assert_has(ws_last_error(), "the compiler is not installed");
}

static void edit_once(void)
{
    rig_write("value.h", "two");
    during_compile = NULL;
}

static void edit_always(void)
{
    char text[32];
    snprintf(text, sizeof text, "edit %d", atomic_load(compiles));
    rig_write("value.h", text);
}

TEST(a_header_edited_during_the_compile_is_not_missed)
{
    const char *codes[] = {"#include \"value.h\"\n", "#include NAME\n"};
    for (size_t at = 0; at < COUNT_OF(codes); at++) {
        source.code = codes[at];
        rig_write("value.h", "one");
        during_compile = edit_once;
        assert_true(builds(0, "two"));
        rig_write("value.h", "one");
        assert_true(builds(0, "one"));
    }

    assert_ok(ws_kernel_cache_clear(cache));
    during_compile = edit_always;
    assert_ok(ws_kernel_cache_build(cache, &source, NULL, NULL));
    assert_has(rig_last_warning, "kept changing");
    assert_int_equal(rig_folder_stats("cache").entries, 0);
}

/* The test's compiler makes no code that loads, so each job that runs ends in that error. */
static void use_cache_on_the_cpu(void)
{
    ws_device *device;
    assert_ok(ws_device_open("cpu", &device));
    replace_cache(device, (ws_kernel_cache_options){.flags = WS_KERNEL_CACHE_NO_DISK});
    ws_device_release(device);
}

static atomic_int compiling_threads;

static void count_thread(void)
{
    static _Thread_local bool is_counted;
    atomic_fetch_add(&compiling_threads, !is_counted);
    is_counted = true;
}

TEST(jobs_in_turn_do_not_each_get_a_new_thread)
{
    enum { JOBS = 20 };
    use_cache_on_the_cpu();
    during_compile = count_thread;
    for (int at = 0; at < JOBS; at++) {
        char entry[32];
        snprintf(entry, sizeof entry, "kernel%d", at);
        source.entry = entry;

        ws_kernel_job *job;
        assert_ok(ws_kernel_job_start(cache, &source, &job));
        assert_int_equal(ws_kernel_job_wait(job, WS_FOREVER, NULL, NULL), WS_BAD_INPUT);
        ws_kernel_job_release(job);
    }
    assert_int_equal(*compiles, JOBS);
    assert_in_range(atomic_load(&compiling_threads), 1, JOBS - 1);
}

static atomic_bool may_finish;

static void wait_for_leave(void)
{
    while (!atomic_load(&may_finish))
        usleep(1000);
}

TEST(jobs_run_in_parallel_and_can_be_cancelled_or_forked_from)
{
    cpu_set_t allowed;
    assert_int_equal(sched_getaffinity(0, sizeof allowed, &allowed), 0);
    int parallel = CPU_COUNT(&allowed);
    ws_kernel_job *jobs[CPU_SETSIZE + 1] = {0};
    use_cache_on_the_cpu();

    char entry[32];
    during_compile = wait_for_leave;
    for (int at = 0; at <= parallel; at++) {
        snprintf(entry, sizeof entry, "kernel%d", at);
        source.entry = entry;
        assert_ok(ws_kernel_job_start(cache, &source, &jobs[at]));
    }
    while (atomic_load(compiles) < parallel)
        usleep(1000);
    assert_fails(ws_kernel_job_wait(jobs[0], 0, NULL, NULL), WS_TIMED_OUT, "kernel0");
    assert_false(ws_kernel_job_cancel(jobs[0]));
    assert_true(ws_kernel_job_cancel(jobs[parallel]));
    assert_fails(ws_kernel_job_wait(jobs[parallel], 0, NULL, NULL), WS_CANCELED, "cancelled");

    /* The child asks for a kernel that a thread of its parent has claimed. */
    pid_t child = fork();
    if (child == 0) {
        ws_kernel *kernel;
        alarm(CHILD_SECONDS);
        atomic_store(&may_finish, true);
        source.entry = "kernel0";
        _exit(ws_kernel_job_wait(jobs[0], WS_FOREVER, NULL, NULL) != WS_CANCELED ||
              ws_kernel_cache_load(cache, &source, NULL, &kernel) != WS_BAD_INPUT);
    }
    assert_true(survives(child));

    atomic_store(&may_finish, true);
    assert_int_equal(ws_kernel_job_wait(jobs[0], WS_FOREVER, NULL, NULL), WS_BAD_INPUT);
    for (int at = 0; at <= parallel; at++)
        ws_kernel_job_release(jobs[at]);
    assert_int_equal(rig_stats(cache).compiles, parallel);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scripted_test(the_stored_form_of_a_kernel_is_frozen),
        scripted_test(another_build_of_the_compiler_is_a_miss),
        scripted_test(without_a_compiler_current_code_is_still_served),
        scripted_test(a_header_edited_during_the_compile_is_not_missed),
        scripted_test(jobs_in_turn_do_not_each_get_a_new_thread),
        scripted_test(jobs_run_in_parallel_and_can_be_cancelled_or_forked_from),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
