/* The optimiser, on every device. */
#include "optimiser/fixture.h"

int main(void)
{
    static int (*const groups[])(void) = {run_ptx_tests, run_fusion_tests, run_property_tests};
    return suite_main(groups, COUNT_OF(groups));
}
