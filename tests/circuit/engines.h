/* Every way that a device can evaluate a circuit, for tests to go through. */
#ifndef WS_TESTS_CIRCUIT_ENGINES_H
#define WS_TESTS_CIRCUIT_ENGINES_H

#include "circuit/plan.h"
#include "support/support.h"

typedef struct engine {
    const char *name;
    ws_executor executor;
    ws_tuning tuning;
} engine;

/* The device under test, and its engines. The first is what a plan picks by itself, and a NULL name
 * ends the list. */
extern ws_device *test_device;
extern ws_device_info test_device_info;
extern const engine *test_engines;

/* The format of 4 bytes, for plans and circuits that it suits. */
extern const engine COMPACT_ENGINE;

/* Whether the engine runs a GPU's kernels on the CPU, which suits only small circuits, and is not
 * the device's own choice. */
bool is_emulated(const engine *how);

/* NULL if the processor lacks the engine's instructions, or the circuit does not fit its memory. */
ws_plan *try_plan(const engine *how, ws_circuit *circuit, ws_plan_options options);

ws_circuit *parse_circuit(const char *text, uint32_t variables);

enum {
    CUDA_DEVICES = WS_LANGUAGE_BIT(WS_LANGUAGE_CUDA),
    SPIRV_DEVICES = WS_LANGUAGE_BIT(WS_LANGUAGE_SPIRV)
};

/* Runs the tests once on each device that evaluates circuits, or on each of some of them. */
#define run_on_each_device(tests) run_on_devices(CUDA_DEVICES | SPIRV_DEVICES, tests)
#define run_on_devices(languages, tests) run_tests_on_devices(languages, tests, COUNT_OF(tests))
int run_tests_on_devices(uint32_t languages, const struct CMUnitTest *tests, size_t count);

/* `got` is `wanted` to within `tolerance` times the larger of `scale` and its size. */
bool is_close(double got, double wanted, double tolerance, double scale);

#endif
