/* The optimiser, on every device. */
#include "optimiser/fixture.h"

int main(void)
{
    static int (*const groups[])(void) = {run_pass_tests,     run_fusion_tests, run_source_tests,
                                          run_ptx_tests,      run_memory_tests, run_refit_tests,
                                          run_property_tests, run_failure_tests};
    return suite_main(groups, COUNT_OF(groups));
}
