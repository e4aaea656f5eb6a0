/* The sweeps can fail: each scenario here has one bug, which only a fault brings out. */
#include <fcntl.h>
#include <unistd.h>

#include "base/memory.h"
#include "faults/sweep.h"

enum { ROOM = 16 };

static const trouble no_memory = {"memory", {.kind = FAULT_ALLOCATION}, "memory", WS_NO_MEMORY, 0};

/* The leaks are put right afterwards, for LeakSanitizer. */
static void *lost_blocks[ROOM];
static int lost_descriptors[ROOM];
static size_t lost;

static void check_is_caught(ws_status (*run)(void), const char *problem)
{
    found = (findings){0};
    lost = 0;
    sweep(&(scenario){.run = run, .uses_no_files = true}, &no_memory);
    assert_has(found.first_problem, problem);
}

static ws_status create_builder(void)
{
    OWNED(builder) builder = NULL;
    return ws_builder_create(&builder);
}

static ws_status leak_a_block(void)
{
    void *block = ws_allocate(1, 1);
    if (block && create_builder() != WS_OK && lost < ROOM)
        lost_blocks[lost++] = block;
    else
        ws_free(block);
    return WS_OK;
}

TEST(a_leak_of_memory_is_caught)
{
    check_is_caught(leak_a_block, " blocks, 0 objects of the back end and 0 descriptors");
    while (lost)
        ws_free(lost_blocks[--lost]);
}

static ws_status leak_a_descriptor(void)
{
    if (create_builder() != WS_OK && lost < ROOM)
        lost_descriptors[lost++] = open("/dev/null", O_RDONLY);
    return WS_OK;
}

TEST(a_leak_of_a_descriptor_is_caught)
{
    check_is_caught(leak_a_descriptor, "a leak of 0 blocks");
    while (lost)
        close(lost_descriptors[--lost]);
}

static ws_status swallow_an_error(void)
{
    int answer = create_builder() == WS_OK ? 42 : 0;
    EXPECT(answer == 42);
    return WS_OK;
}

static ws_status fail_without_a_message(void)
{
    STEP(faults_strike(FAULT_ALLOCATION, "planted") ? WS_NO_MEMORY : WS_OK);
    return WS_OK;
}

static ws_status spoil(bool *is_spoilt)
{
    *is_spoilt = *is_spoilt || create_builder() != WS_OK;
    return *is_spoilt ? WS_NO_MEMORY : WS_OK;
}

static ws_status stay_spoilt(void)
{
    bool is_spoilt = false;
    STEP(spoil(&is_spoilt));
    return WS_OK;
}

TEST(a_wrong_result_a_stale_message_and_a_spoilt_object_are_caught)
{
    check_is_caught(swallow_an_error, "wrong result: answer == 42");
    check_is_caught(fail_without_a_message, "gave WS_NO_MEMORY: no call has failed");
    check_is_caught(stay_spoilt, "did not recover");
}

int run_planted_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_leak_of_memory_is_caught),
        cmocka_unit_test(a_leak_of_a_descriptor_is_caught),
        cmocka_unit_test(a_wrong_result_a_stale_message_and_a_spoilt_object_are_caught),
    };
    return cmocka_run_group_tests_name("planted bugs", tests, NULL, NULL);
}
