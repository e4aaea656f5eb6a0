/* Many threads and processes, failing disks and changing compilers. The cache here has a compiler
 * of the test's, whose "code" is the text of one header, so that a case can script what happens
 * during a compile and run hundreds of them. */
#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "kernel/cache.h"
#include "kernel/rig.h"
#include "support/allocations.h"
#include "support/faults.h"

enum { PROCESSES = 16, KERNELS = 6, CHILD_SECONDS = 120 };

static atomic_int *compiles; /* Shared with every child. */
static const char *build_id; /* NULL if there is no compiler. */
static void (*during_compile)(void);

static ws_status identify(ws_key *identity)
{
    if (!build_id)
        return ws_fail(WS_UNAVAILABLE, "the compiler is not installed");
    *identity = ws_key_of(build_id, strlen(build_id));
    return WS_OK;
}

static ws_status compile(const ws_compile_request *request, ws_compile_result *result)
{
    atomic_fetch_add(compiles, 1);
    WS_TRY(ws_file_read("value.h", &result->image));
    if (during_compile)
        during_compile();
    result->lists_included = true;
    WS_TRY(ws_text_append(&result->included, "value.h", sizeof "value.h"));
    return ws_text_print(&result->symbol, "%s", request->source->entry);
}

static ws_kernel_cache *create_cache(ws_device *device, ws_kernel_cache_options options)
{
    static const ws_compiler compiler = {.identify = identify, .compile = compile};
    static ws_backend_table backend = {.id = WS_BACKEND_CPU, .compiler = &compiler};
    options.struct_size = sizeof options;
    options.backend = WS_BACKEND_CPU;
    ws_kernel_cache *cache;
    assert_ok(ws_kernel_cache_create(device, &options, &cache));
    cache->backend = &backend;
    return cache;
}

static ws_kernel_cache *cache;
static ws_kernel_source source;
static ws_load_report report = {.struct_size = sizeof report};

static int begin(void **state)
{
    int failed = rig_enter(state);
    rig_write("value.h", "one");
    atomic_store(compiles, 0);
    build_id = "1.0, first build";
    during_compile = NULL;
    source = rig_source("#include \"value.h\"\n");
    cache = create_cache(NULL, (ws_kernel_cache_options){0});
    return failed;
}

static int end(void **state)
{
    faults_disarm();
    ws_kernel_cache_release(cache);
    return rig_leave(state);
}

static bool builds(int number, const char *code)
{
    char entry[32];
    snprintf(entry, sizeof entry, "kernel%d", number);
    ws_kernel_source numbered = source;
    numbered.entry = entry;

    ws_kernel_binary *binary;
    bool is_right = ws_kernel_cache_build(cache, &numbered, &report, &binary) == WS_OK &&
                    strcmp(binary->code, code) == 0 && strcmp(binary->symbol, entry) == 0;
    ws_kernel_binary_free(binary);
    return is_right;
}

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

/* False if it was killed; any other end but success fails the test. */
static bool survives(pid_t child)
{
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_that(status == 0 || status == SIGKILL, "a child ended with status 0x%x", status);
    return status == 0;
}

static void take_a_while(void)
{
    usleep(10000);
}

static void processes_compile_each_kernel_once_between_them(void **state)
{
    (void)state;
    pid_t children[PROCESSES];
    during_compile = take_a_while;
    for (int at = 0; at < PROCESSES; at++)
        children[at] = start_child((fault_plan){0}, KERNELS);
    for (int at = 0; at < PROCESSES; at++)
        assert_true(survives(children[at]));
    assert_int_equal(*compiles, KERNELS);
    assert_int_equal(rig_count_files("cache", ".lock") + rig_count_files("cache", ".part"), 0);
}

static void processes_survive_deaths_stale_handles_and_clearing(void **state)
{
    (void)state;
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

static void a_writer_can_be_killed_at_every_step(void **state)
{
    (void)state;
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

static void a_stopped_compiler_is_waited_for_only_so_long(void **state)
{
    (void)state;
    during_compile = stop_self;
    pid_t child = start_child((fault_plan){0}, 1);
    assert_int_equal(waitpid(child, NULL, WUNTRACED), child);

    during_compile = NULL;
    ws_kernel_cache_release(cache);
    cache = create_cache(NULL, (ws_kernel_cache_options){.max_wait = 30 * MILLISECOND});
    bool is_right = builds(0, "one");
    kill(child, SIGKILL);
    assert_false(survives(child));
    assert_true(is_right && report.seconds >= 0.03);
}

static void a_full_or_read_only_disk_costs_one_warning(void **state)
{
    (void)state;
    const fault_plan plans[] = {{FAULT_CREATE, 1, true, .error = EROFS},
                                {FAULT_WRITE, 1, true, .error = ENOSPC}};
    for (size_t at = 0; at < COUNT_OF(plans); at++) {
        fail_the_cache(plans[at]);
        rig_warnings = 0;
        ws_kernel_cache_release(cache);
        cache = create_cache(NULL, (ws_kernel_cache_options){0});
        for (int number = 0; number < KERNELS; number++)
            assert_true(builds(number, "one"));

        assert_int_equal(rig_warnings, 1);
        assert_contains(rig_last_warning, strerror(at ? ENOSPC : EROFS));
        assert_int_equal(rig_stats(cache).disk_errors, KERNELS);
        assert_int_equal(rig_count_files("cache", ".part"), 0);
    }
}

static void a_failed_allocation_never_leaves_stale_code(void **state)
{
    (void)state;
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

static void a_header_that_cannot_be_looked_for_may_have_appeared(void **state)
{
    (void)state;
    source.code = "#if __has_include(\"./extra.h\")\n#endif\n#include \"value.h\"\n";
    assert_true(builds(0, "one"));
    rig_write("extra.h", "");
    faults_arm((fault_plan){FAULT_FILE, 1, true, .error = EIO, .path_part = "extra.h"});
    assert_true(builds(0, "one"));
    assert_contains(report.reason, "extra.h cannot be looked for");
}

/* A change here would strand every cache that has been shipped. */
static void the_stored_form_of_a_kernel_is_frozen(void **state)
{
    (void)state;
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

static void another_build_of_the_compiler_is_a_miss(void **state)
{
    (void)state;
    assert_true(builds(0, "one"));
    build_id = "1.0, second build";
    assert_true(builds(0, "one"));
    assert_string_equal(report.reason, "the compiler changed");

    build_id = "1.0, first build";
    assert_true(builds(0, "one"));
    assert_int_equal(*compiles, 2);
}

static void without_a_compiler_current_code_is_still_served(void **state)
{
    (void)state;
    assert_true(builds(0, "one"));
    build_id = NULL;
    assert_true(builds(0, "one"));

    rig_write("value.h", "two");
    assert_false(builds(0, "one"));
    assert_contains(ws_last_error(), "header value.h changed");
    assert_contains(ws_last_error(), "the compiler is not installed");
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

static void a_header_edited_during_the_compile_is_not_missed(void **state)
{
    (void)state;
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
    assert_contains(rig_last_warning, "kept changing");
    assert_int_equal(rig_folder_stats("cache").entries, 0);
}

static atomic_bool may_finish;

static void wait_for_leave(void)
{
    while (!atomic_load(&may_finish))
        usleep(1000);
}

/* The test's compiler makes no code that loads, so each job that runs ends in that error. */
static void jobs_run_in_parallel_and_can_be_cancelled_or_forked_from(void **state)
{
    (void)state;
    cpu_set_t allowed;
    assert_int_equal(sched_getaffinity(0, sizeof allowed, &allowed), 0);
    int parallel = CPU_COUNT(&allowed);
    ws_kernel_job *jobs[CPU_SETSIZE + 1] = {0};
    ws_device *device;
    assert_ok(ws_device_open("cpu", &device));
    ws_kernel_cache_release(cache);
    cache = create_cache(device, (ws_kernel_cache_options){.flags = WS_KERNEL_CACHE_NO_DISK});
    ws_device_release(device);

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

#define process_test(function) cmocka_unit_test_setup_teardown(function, begin, end)

int main(void)
{
    compiles =
        mmap(NULL, sizeof *compiles, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (compiles == MAP_FAILED)
        return 1;

    const struct CMUnitTest tests[] = {
        process_test(processes_compile_each_kernel_once_between_them),
        process_test(processes_survive_deaths_stale_handles_and_clearing),
        process_test(a_writer_can_be_killed_at_every_step),
        process_test(a_stopped_compiler_is_waited_for_only_so_long),
        process_test(a_full_or_read_only_disk_costs_one_warning),
        process_test(a_failed_allocation_never_leaves_stale_code),
        process_test(a_header_that_cannot_be_looked_for_may_have_appeared),
        process_test(the_stored_form_of_a_kernel_is_frozen),
        process_test(another_build_of_the_compiler_is_a_miss),
        process_test(without_a_compiler_current_code_is_still_served),
        process_test(a_header_edited_during_the_compile_is_not_missed),
        process_test(jobs_run_in_parallel_and_can_be_cancelled_or_forked_from),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
