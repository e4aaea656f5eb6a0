/* Pools, groups, waits, callbacks, task graphs and statistics, on every device. */
#include "streams/streams.h"

int main(void)
{
    static int (*const groups[])(void) = {
        run_wait_tests,          run_callback_tests,   run_stats_tests,    run_pool_tests,
        run_task_tests,          run_task_order_tests, run_creation_tests,
#ifdef WS_HAVE_CUDA
        run_native_stream_tests,
#endif
    };
    return suite_main(groups, COUNT_OF(groups));
}
