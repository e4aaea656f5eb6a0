/* Fails each call of Metal's in turn, and then each host allocation. Whichever it is, the result is
 * right or there is an error, and nothing is left. */
#include <stdio.h>
#include <stdlib.h>

#include "metal/metal.h"
#include "support/allocations.h"

#define CODE "#include \"value.h\"\n" STORE("*out + VALUE")
#define DECLARATION "#pragma once\nconstant int VALUE [[function_constant(0)]];\n"
#define LIBRARY "MTLB" DECLARATION STORE("*out + VALUE")

typedef struct trial {
    ws_device *device;
    ws_kernel_cache *cache;
    ws_kernel *kernels[3];
    ws_stream *streams[2];
    ws_event *event;
    ws_buffer *buffer;
    int result;
} trial;

static ws_status load_kernels(trial *self)
{
    static int folders;
    char name[32], path[TEST_PATH_BYTES];
    snprintf(name, sizeof name, "cache-%d", folders++);
    test_scratch_path(path, name);
    ws_store_options disk = {.struct_size = sizeof disk, .path = path};
    ws_kernel_cache_options options = {
        .struct_size = sizeof options, .disk = &disk, .flags = WS_KERNEL_CACHE_NO_MEMORY};
    WS_TRY(ws_kernel_cache_create(self->device, &options, &self->cache));

    /* Cold, warm, and from a library. */
    ws_header header = {"value.h", DECLARATION};
    ws_kernel_source source =
        SOURCE(WS_LANGUAGE_METAL, CODE, .entry = "k", .defines = WORDS("VALUE=10"),
               .headers = &header, .header_count = 1);
    WS_TRY(ws_kernel_cache_load(self->cache, &source, NULL, &self->kernels[0]));
    WS_TRY(ws_kernel_cache_load(self->cache, &source, NULL, &self->kernels[1]));
    source.language = WS_LANGUAGE_METALLIB;
    source.code = LIBRARY;
    source.code_size = strlen(LIBRARY);
    return ws_kernel_cache_load(self->cache, &source, NULL, &self->kernels[2]);
}

static ws_status run_trial(trial *self)
{
    WS_TRY(ws_device_open("metal", &self->device));
    WS_TRY(load_kernels(self));
    WS_TRY(ws_stream_create_many(self->device, NULL, 2, self->streams));
    WS_TRY(ws_event_create(self->device, NULL, &self->event));
    WS_TRY(ws_buffer_create(self->device, sizeof(int), NULL, &self->buffer));

    WS_TRY(ws_stream_fill(self->streams[0], self->buffer, 0, sizeof(int), &(int){7}, sizeof(int)));
    for (size_t index = 0; index < COUNT_OF(self->kernels); index++) {
        WS_TRY(ws_stream_launch(self->streams[index % 2], self->kernels[index],
                                LAUNCH(1, 1, ws_arg_write(self->buffer))));
        WS_TRY(ws_stream_record(self->streams[index % 2], self->event));
        WS_TRY(ws_stream_wait(self->streams[1 - index % 2], self->event));
    }
    WS_TRY(ws_stream_download(self->streams[1], self->buffer, 0, &self->result, sizeof(int)));
    return ws_stream_synchronize(self->streams[1]);
}

static void end_trial(trial *self, ws_status status)
{
    assert_that(status == WS_OK ? self->result == 37 : *ws_last_error() != 0, "%s, and %d",
                ws_status_name(status), self->result);
    ws_buffer_release(self->buffer);
    ws_event_release(self->event);
    for (size_t index = 0; index < COUNT_OF(self->streams); index++)
        ws_stream_release(self->streams[index]);
    for (size_t index = 0; index < COUNT_OF(self->kernels); index++)
        ws_kernel_release(self->kernels[index]);
    ws_kernel_cache_release(self->cache);
    ws_device_release(self->device);
    assert_that(double_settles_at(0), "%zu objects are left", double_count().objects);
}

static void fail_each_call(long code)
{
    char failed[4096] = "";
    for (size_t skipped = 0, length = 0;; skipped++) {
        trial attempt = {0};
        double_fail_with(NULL, skipped, code);
        ws_status status = run_trial(&attempt);
        const char *selector = double_stop_failing();
        end_trial(&attempt, status);
        if (!selector) {
            assert_ok(status);
            break;
        }
        length += (size_t)snprintf(failed + length, sizeof failed - length, " %s", selector);
    }

    const char *wanted[] = {"alloc",
                            "newLibraryWithSource",
                            "newLibraryWithData",
                            "dispatch_data_create",
                            "newFunctionWithName",
                            "newComputePipeline",
                            "newBinaryArchive",
                            "addComputePipeline",
                            "serializeToURL",
                            "fileURL",
                            "newCommandQueue",
                            "newSharedEvent",
                            "newBuffer",
                            "commandBuffer",
                            "computeCommandEncoder",
                            "blitCommandEncoder",
                            "commit"};
    for (size_t index = 0; index < COUNT_OF(wanted); index++)
        assert_has(failed, wanted[index]);
}

TEST(any_call_may_fail)
{
    fail_each_call(1);
}

TEST(any_call_may_fail_without_an_error_object)
{
    fail_each_call(-1);
}

TEST(any_host_allocation_may_fail)
{
    size_t failures = 0;
    for (size_t count = 1, left = 0; !left; count++) {
        trial attempt = {0};
        allocation_countdown = count;
        ws_status status = run_trial(&attempt);
        left = allocation_countdown;
        allocation_countdown = 0;
        assert_that(status == WS_OK || (status == WS_NO_MEMORY && !left), "allocation %zu: %s",
                    count, ws_last_error());
        failures += status != WS_OK;
        end_trial(&attempt, status);
    }
    assert_true(failures > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_call_may_fail),
        cmocka_unit_test(any_call_may_fail_without_an_error_object),
        cmocka_unit_test(any_host_allocation_may_fail),
    };
    return cmocka_run_group_tests_name("faults", tests, NULL, NULL) ? EXIT_FAILURE : EXIT_SUCCESS;
}
