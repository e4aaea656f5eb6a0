/* What every device must do. Nothing here makes the driver fail, so it runs clean under
 * compute-sanitizer. */
#include "conformance/suite.h"

int main(void)
{
    static int (*const groups[])(void) = {
        run_device_tests,  run_buffer_tests,           run_launch_tests,     run_binding_tests,
        run_loading_tests, run_stream_tests,           run_event_tests,      run_lifetime_tests,
        run_graph_tests,   run_capture_tests,          run_inspection_tests, run_update_tests,
        run_mixture_tests, run_executable_cache_tests, run_function_tests,   run_gpu_tests,
#ifdef WS_HAVE_CUDA
        run_native_tests,
#endif
    };
    return suite_main(groups, COUNT_OF(groups));
}
