/* Naming the CUDA feature behind a compile error. */
#ifndef WS_CUDA_C_REFUSAL_H
#define WS_CUDA_C_REFUSAL_H

#include "base/status.h"

/* Returns WS_COMPILE_ERROR, with the log as the message. A line goes before it for each feature
 * that the errors mention and that the CPU back end lacks. */
ws_status ws_fail_with_log(const char *log);

#endif
