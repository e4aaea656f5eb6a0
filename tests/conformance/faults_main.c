/* Tests that do not run under compute-sanitizer: those that make the driver fail on purpose, and
 * those that load another vendor library. A fault spoils a GPU for the rest of the process, so that
 * group comes last. */
#include "conformance/suite.h"

int main(void)
{
    static int (*const groups[])(void) = {
#ifdef WS_HAVE_CUDA
        run_cublas_tests, run_driver_error_tests,
#endif
        run_fault_tests};
    return suite_main(groups, COUNT_OF(groups));
}
