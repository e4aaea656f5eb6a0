#ifndef WS_TESTS_KERNEL_LUX_H
#define WS_TESTS_KERNEL_LUX_H

/* The tests of the Lux interface, on the open device. Gives the number that failed. */
int run_lux_group(void);

#endif
