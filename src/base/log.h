/* Messages for the program's log callback. */
#ifndef WS_BASE_LOG_H
#define WS_BASE_LOG_H

#include "base/status.h"

/* Costs one load when nobody listens at this level. Leaves ws_last_error() alone. */
void ws_log(ws_log_level level, const char *format, ...) WS_PRINTF(2, 3);

#endif
