/* Native handles, both ways. */
#include "tests.h"

TEST(a_devices_own_handles_wrap_to_itself)
{
    ws_vulkan_handles *native = ws_device_native(suite.device);
    ws_device *same;
    assert_ok(ws_device_wrap(WS_BACKEND_VULKAN, native, &same));
    assert_ptr_equal(same, suite.device);
    ws_device_release(same);
    assert_non_null(ws_kernel_native(new_kernel("append")));
}

TEST(a_buffer_of_the_callers_is_launched_on)
{
    const ws_vulkan_handles *native = ws_device_native(suite.device);
    const ws_vulkan_device *backend = backend_of(suite.device);
    const ws_vulkan_functions *vk = &backend->vk;

    VkBuffer handle;
    VkMemoryRequirements needs;
    VkBufferCreateInfo info = {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                               .size = 64,
                               .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT};
    assert_int_equal(vk->CreateBuffer(native->device, &info, NULL, &handle), VK_SUCCESS);
    vk->GetBufferMemoryRequirements(native->device, handle, &needs);

    VkDeviceMemory memory;
    void *host;
    VkMemoryAllocateInfo room = {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                 .allocationSize = needs.size,
                                 .memoryTypeIndex = backend->memory.heaps[WS_MEMORY_PINNED].type};
    assert_int_equal(vk->AllocateMemory(native->device, &room, NULL, &memory), VK_SUCCESS);
    assert_int_equal(vk->BindBufferMemory(native->device, handle, memory, 0), VK_SUCCESS);
    assert_int_equal(vk->MapMemory(native->device, memory, 0, VK_WHOLE_SIZE, 0, &host), VK_SUCCESS);
    *(int *)host = 4;

    atomic_int releases = 0;
    ws_buffer_wrap_options options = {sizeof options, count_call, &releases};
    ws_buffer *whole;
    ws_buffer *start;
    assert_fails(ws_buffer_wrap(suite.device, handle, 1 << 20, &options, &whole), WS_INVALID,
                 "do not fit a VkBuffer");
    assert_ok(ws_buffer_wrap(suite.device, handle, 4, &options, &start));
    assert_ok(ws_buffer_wrap(suite.device, handle, 64, &options, &whole));
    assert_ptr_equal(ws_buffer_native(whole), handle);
    assert_int_equal(ws_buffer_address(whole), ws_buffer_address(start));

    assert_ok(ws_stream_launch(suite.stream, new_kernel("append"), APPEND(start, 2)));
    assert_ok(ws_stream_launch(suite.stream, new_kernel("append"), APPEND(whole, 7)));
    assert_ok(ws_stream_synchronize(suite.stream));
    assert_int_equal(*(int *)host, 427);

    ws_buffer_release(start);
    ws_buffer_release(whole);
    await_count(&releases, 2);
    vk->DestroyBuffer(native->device, handle, NULL);
    vk->FreeMemory(native->device, memory, NULL);
}

TEST(a_wrapped_device_has_only_the_features_that_were_turned_on)
{
    need_feature(WS_FEATURE_F64, "f64");
    own_device own;
    own_device_create(&own, (VkPhysicalDeviceFeatures){.shaderInt64 = VK_TRUE});
    ws_device *device;
    ws_device_info info = {.struct_size = sizeof info};
    assert_ok(ws_device_wrap(WS_BACKEND_VULKAN, &own.handles, &device));
    assert_ok(ws_device_get_info(device, &info));
    assert_string_equal(info.name, suite.info.name);
    assert_int_equal(info.features & (WS_FEATURE_F64 | WS_FEATURE_I64), WS_FEATURE_I64);

    ws_kernel *kernel;
    ws_kernel_source source = source_of_kernel("wide");
    assert_fails(ws_kernel_load(device, &source, NULL, &kernel), WS_UNSUPPORTED, "Float64");

    /* The caller hears only when the last thing that was made on it has gone. */
    ws_buffer *buffer;
    assert_ok(ws_buffer_create(device, 4, NULL, &buffer));
    ws_device_release(device);
    assert_int_equal(own.releases, 0);
    ws_buffer_release(buffer);
    own_device_destroy(&own, 1);
}

TEST(a_device_that_lacks_what_is_needed_is_not_wrapped)
{
    own_device own;
    own_device_create(&own, (VkPhysicalDeviceFeatures){0});
    ws_device *device;

    ws_vulkan_handles handles = own.handles;
    handles.queue = NULL;
    assert_fails(ws_device_wrap(WS_BACKEND_VULKAN, &handles, &device), WS_INVALID, "`queue`");
    handles = own.handles;
    handles.queue_family = 1000;
    assert_fails(ws_device_wrap(WS_BACKEND_VULKAN, &handles, &device), WS_INVALID, "family 1000");
    handles = own.handles;
    handles.api_version = VK_API_VERSION_1_1;
    assert_fails(ws_device_wrap(WS_BACKEND_VULKAN, &handles, &device), WS_UNSUPPORTED, "1.2");

    own.v12.timelineSemaphore = VK_FALSE;
    assert_fails(ws_device_wrap(WS_BACKEND_VULKAN, &own.handles, &device), WS_UNSUPPORTED,
                 "without timelineSemaphore");
    own.info.enabledExtensionCount = 0;
    assert_fails(ws_device_wrap(WS_BACKEND_VULKAN, &own.handles, &device), WS_UNSUPPORTED,
                 "without VK_KHR_push_descriptor");
    own_device_destroy(&own, 0);
}

int run_wrap_tests(void)
{
    const struct CMUnitTest tests[] = {
        CASE(a_devices_own_handles_wrap_to_itself),
        CASE(a_buffer_of_the_callers_is_launched_on),
        CASE(a_wrapped_device_has_only_the_features_that_were_turned_on),
        CASE(a_device_that_lacks_what_is_needed_is_not_wrapped),
    };
    return cmocka_run_group_tests_name("native", tests, NULL, NULL);
}
