/* Work that a back end accepts and then fails. As on a real one, the failure stays with the stream,
 * whose later work is skipped, and passes through events to whatever waits. */
#ifndef WS_TESTS_LOST_WORK_H
#define WS_TESTS_LOST_WORK_H

#include "command/command.h"

/* Call it at each submit. Gives whether the command must be skipped. */
bool lose_work(void *stream, const ws_command *command);

/* For a back end's stream or event. */
bool has_lost_work(const void *object);
void forget_lost_work(const void *object);

#endif
