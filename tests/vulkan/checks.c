/* The validation layer's check can fail, and a missing driver is named. A layer's message fails the
 * whole process, so each of these runs in another. */
#include <stdio.h>
#include <stdlib.h>

#include "support/process.h"
#include "tests.h"

static ws_status drop_barriers(void)
{
    spied_before(NULL);
    ws_buffer *number = new_ints(1);
    ws_graph *graph = new_graph();
    ws_node fill;
    assert_ok(ws_graph_add_fill(graph, FIRST, number, 0, sizeof(int), "", 1, &fill));
    add_append(graph, AFTER(fill), number, 1);
    spy.drops_barriers = true;
    replay(new_executable(graph));
    return ws_stream_synchronize(suite.stream);
}

static ws_status leak_an_object(void)
{
    own_device own;
    own_device_create(&own, (VkPhysicalDeviceFeatures){0});
    VkSemaphore semaphore;
    VkSemaphoreCreateInfo info = {.sType = VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO};
    own.vk.CreateSemaphore(own.handles.device, &info, NULL, &semaphore);
    own.vk.DestroyDevice(own.handles.device, NULL);

    ws_buffer *buffer;
    return ws_buffer_create(suite.device, 4, NULL, &buffer);
}

int commit_fault(const char *fault)
{
    suite.info.struct_size = sizeof suite.info;
    ws_status status = ws_device_open(NULL, &suite.device);
    if (status == WS_OK)
        status = ws_device_get_info(suite.device, &suite.info);
    if (status == WS_OK && strcmp(fault, "barriers") == 0)
        status = drop_barriers();
    else if (status == WS_OK && strcmp(fault, "leak") == 0)
        status = leak_an_object();

    fprintf(stderr, "%s: %s\n", ws_status_name(status), ws_last_error());
    _Exit(status == WS_OK ? EXIT_SUCCESS : EXIT_FAILURE);
}

/* `setting` is for the environment. */
static const char *failure_of(const char *setting, const char *fault)
{
    char self[TEST_PATH_BYTES];
    test_build_path(self, "tests/test_vulkan");
    test_process process = {0};
    test_run(&process, (const char *[]){"env", setting, self, fault, NULL});
    assert_that(process.status == EXIT_FAILURE, "status %d: %s", process.status, process.err);
    return process.err;
}

static const char *verdict_on(const char *fault)
{
    const char *verdict = failure_of("WARMSTART_VULKAN_VALIDATE=1", fault);
    if (strstr(verdict, "is not installed"))
        test_skip_outside_ci("the validation layer is not installed");
    assert_has(verdict, "WS_DEVICE_ERROR: ");
    return verdict;
}

TEST(a_missing_barrier_fails_under_the_layer)
{
    const char *verdict = verdict_on("barriers");
    assert_has(verdict, "SYNC-HAZARD-");
    assert_has(verdict, "vkCmdDispatch");
}

TEST(a_leak_fails_under_the_layer)
{
    const char *verdict = verdict_on("leak");
    assert_has(verdict, "VUID-vkDestroyDevice");
}

TEST(a_machine_without_a_driver_says_so)
{
    const char *message = failure_of("VK_DRIVER_FILES=/nonexistent.json", "none");
    assert_has(message, "WS_UNAVAILABLE: ");
    assert_has(message, "no Vulkan driver");
}

int run_check_tests(void)
{
    const struct CMUnitTest tests[] = {
        CASE(a_missing_barrier_fails_under_the_layer),
        CASE(a_leak_fails_under_the_layer),
        CASE(a_machine_without_a_driver_says_so),
    };
    return cmocka_run_group_tests_name("checks", tests, NULL, NULL);
}
