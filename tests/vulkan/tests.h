/* What the Vulkan tests share, beyond the conformance suite's fixture. */
#ifndef WS_TESTS_VULKAN_TESTS_H
#define WS_TESTS_VULKAN_TESTS_H

#include "backend/vulkan/device.h"
#include "conformance/suite.h"

/* The entry `main` of a module in `kernels`. The path is valid until the next call. */
ws_kernel_source shader_source(const char *name);

#define DEFINES(...) ((const char *const[]){__VA_ARGS__, NULL})

/* `defines` is NULL, or ends with NULL. The kernel is released after the test. */
ws_status load_with(ws_kernel_source source, const char *const *defines, ws_kernel **kernel);
ws_kernel *new_shader(const char *name, const char *const *defines);

ws_vulkan_device *backend_of(ws_device *device);

/* A logical device of the test's own, on the suite's physical one. It has what a wrap needs, and
 * these extra features. */
typedef struct own_device {
    ws_vulkan_handles handles;
    VkDeviceCreateInfo info;
    VkDeviceQueueCreateInfo queue;
    VkPhysicalDeviceFeatures features;
    VkPhysicalDeviceVulkan12Features v12;
    ws_vulkan_functions vk;
    atomic_int releases;
} own_device;

void own_device_create(own_device *own, VkPhysicalDeviceFeatures features);

/* Waits for this many calls of `on_release` first. */
void own_device_destroy(own_device *own, int releases);

/* What a spied device's calls did, and what they are made to do. */
typedef struct driver_spy {
    atomic_int countdown;   /* The call that brings this to zero fails, for lack of memory. */
    atomic_int allocations; /* These two are live VkDeviceMemory objects, and all that were made. */
    atomic_int all_allocations;
    atomic_int barriers;
    atomic_int compute_barriers; /* Those that name no other stage. */
    atomic_int unordered; /* Commands, and submits, that no barrier parts from an earlier write. */
    atomic_int dispatches;
    atomic_int pipeline_binds;
    atomic_int descriptor_pushes;
    atomic_size_t cache_bytes; /* That the latest pipeline cache started with. */
    atomic_bool drops_barriers;
    atomic_bool loses_submit;
    atomic_bool has_no_memory;
    _Atomic uint64_t lost_at; /* The device is lost once this many batches have ended. */
} driver_spy;

extern driver_spy spy;

/* Wraps a new device of the test's own, with the spy between it and the driver from the start.
 * `countdown` is the spy's. Close it after a failure too. */
ws_status open_spied(own_device *own, int countdown, ws_device **device);
void close_spied(own_device *own, ws_device *device);

/* For a test that runs with such a device as the suite's. */
int spied_before(void **state);
int spied_after(void **state);
#define SPIED(name) cmocka_unit_test_setup_teardown(name, spied_before, spied_after)

/* Commits a fault that the layer must report, and gives the exit status. */
int commit_fault(const char *fault);

int run_check_tests(void);
int run_failure_tests(void);
int run_memory_tests(void);
int run_module_tests(void);
int run_wrap_tests(void);
int run_queue_tests(void);
int run_specialisation_tests(void);

#endif
