/* Where the toolkit is on the include path, each header of its library comes here first. */
#error the CPU back end does not support Thrust
