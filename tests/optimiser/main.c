/* The optimiser, on every device. */
#include "optimiser/fixture.h"

static int run_in_own_language(void)
{
    static int (*const in_cuda_c[])(void) = {
        run_ordering_tests, run_structure_tests, run_merge_tests,  run_dead_write_tests,
        run_fusion_tests,   run_source_tests,    run_ptx_tests,    run_memory_tests,
        run_refit_tests,    run_property_tests,  run_failure_tests};
    if (suite_binds())
        return run_shader_tests();

    int failures = 0;
    for (size_t group = 0; group < COUNT_OF(in_cuda_c); group++)
        failures += in_cuda_c[group]();
    return failures;
}

int main(void)
{
    static int (*const groups[])(void) = {run_in_own_language};
    return suite_main(groups, COUNT_OF(groups));
}
