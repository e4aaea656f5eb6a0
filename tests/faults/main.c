/* Each scenario under each trouble, on the CPU or on $WARMSTART_DEVICE.
 *
 * `test_sweeps [SCENARIO [TROUBLE]]` runs those whose names hold these words. With
 * $WARMSTART_TEST_VERBOSE, it prints every problem and not just the first. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "faults/sweep.h"
#include "support/backend_calls.h"

/* The runs take half the time there. */
#define FOLDER_IN_MEMORY "/dev/shm"

enum { TEST_SECONDS = 300 };

static const scenario *const scenarios[] = {
    &kernel_cache_scenario, &compiler_scenario,   &lux_scenario,           &store_scenario,
    &stream_scenario,       &task_scenario,       &graph_scenario,         &optimiser_scenario,
    &reader_scenario,       &query_scenario,      &saving_scenario,        &vector_scenario,
    &shared_scenario,       &global_scenario,     &levels_scenario,        &flow_scenario,
    &stored_plan_scenario,  &assignment_scenario, &circuit_cache_scenario, &mixed_batch_scenario,
    &directory_scenario,
};

static const trouble troubles[] = {
    {"one allocation", {.kind = FAULT_ALLOCATION}, "memory", WS_NO_MEMORY, false},
    {"all allocations", {FAULT_ALLOCATION, .lasts = true}, "memory", WS_NO_MEMORY, true},
    {"one file call", {FAULT_FILE, .error = EIO}, "Input/output error", WS_IO_ERROR, false},
    {"full disk", {FAULT_SPACE, .lasts = true, .error = ENOSPC}, "No space", WS_IO_ERROR, true},
    {"interrupted file call", {.kind = FAULT_INTERRUPT}, "", WS_OK, false},
    {"short file call", {.kind = FAULT_SHORT}, "", WS_OK, false},
    {"one back-end call",
     {FAULT_BACKEND, .error = WS_DEVICE_ERROR},
     BACKEND_FAULT_MESSAGE,
     WS_DEVICE_ERROR,
     false},
    {"back end short of memory",
     {FAULT_BACKEND, .lasts = true, .error = WS_NO_MEMORY},
     BACKEND_FAULT_MESSAGE,
     WS_NO_MEMORY,
     false},
    {"queued work", {.kind = FAULT_WORK}, BACKEND_FAULT_MESSAGE, WS_DEVICE_ERROR, false},
    {"back end lost",
     {FAULT_BACKEND, .lasts = true, .error = WS_DEVICE_ERROR},
     BACKEND_FAULT_MESSAGE,
     WS_DEVICE_ERROR,
     true},
};

static const char *chosen_trouble = "";

static bool applies(const scenario *self, const trouble *what)
{
    if (what->plan.kind == FAULT_ALLOCATION)
        return true;
    if (what->plan.kind == FAULT_WORK && suite.info.backend == WS_BACKEND_CUDA)
        return false; /* There, failed work ends the whole device. */
    return what->plan.kind == FAULT_BACKEND || what->plan.kind == FAULT_WORK
               ? !self->needs_no_device
               : !self->uses_no_files;
}

static void survives_every_fault(void **state)
{
    const scenario *self = *state;
    size_t problems = 0, errors = 0;
    alarm(self->is_slow ? 0 : TEST_SECONDS);

    /* What is allocated once should not cost a repeat. */
    begin_scenario(self);
    end_scenario(self);

    for (const trouble *what = troubles; what < troubles + COUNT_OF(troubles); what++) {
        if (!applies(self, what) || !strstr(what->name, chosen_trouble))
            continue;

        found = (findings){0};
        sweep(self, what);
        print_message("%28s: %zu runs, %zu errors\n", what->name, found.runs, found.errors);
        if (found.problems)
            print_error("%zu problems, first %s\n", found.problems, found.first_problem);
        problems += found.problems;
        errors += found.errors;
    }
    assert_int_equal(problems, 0);
    assert_true(errors > 0 || *chosen_trouble);
}

/* A scenario that skips leaves its device open. */
static int close_device(void **state)
{
    (void)state;
    end_scenario(&(scenario){0});
    return 0;
}

static int run_sweeps(const char *chosen)
{
    struct CMUnitTest tests[COUNT_OF(scenarios)];
    size_t count = 0;
    for (size_t at = 0; at < COUNT_OF(scenarios); at++)
        if (strstr(scenarios[at]->name, chosen) && (*chosen || !scenarios[at]->is_slow))
            tests[count++] = (struct CMUnitTest){scenarios[at]->name, survives_every_fault, NULL,
                                                 close_device, (void *)scenarios[at]};
    return _cmocka_run_group_tests("sweeps", tests, count, NULL, NULL);
}

int main(int count, char **words)
{
    const char *chosen = count > 1 ? words[1] : "";
    const char *device_name = getenv("WARMSTART_DEVICE");
    chosen_trouble = count > 2 ? words[2] : "";
    suite.name = device_name && *device_name ? device_name : "cpu";
    suite.info.struct_size = sizeof suite.info;
    setvbuf(stdout, NULL, _IOLBF, 0);
    setenv("WARMSTART_CPU_THREADS", "2", 0);
    if (access(FOLDER_IN_MEMORY, W_OK) == 0)
        setenv("TMPDIR", FOLDER_IN_MEMORY, 0);

    ws_device *device;
    assert_ok(ws_device_open(suite.name, &device));
    assert_ok(ws_device_get_info(device, &suite.info));
    ws_device_release(device);

    backend_wrap(suite.info.backend);
    int failures = run_sweeps(chosen);
    if (strstr("planted", chosen))
        failures += run_planted_tests();
    if (strstr("damage", chosen))
        failures += run_damage_tests();
    backend_unwrap();
    return failures != 0;
}
