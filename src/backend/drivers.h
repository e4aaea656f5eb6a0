/* The system's GPU drivers across a fork, which leaves their threads with the parent.
 *
 * WebGPU runs on the drivers of Vulkan and Metal, so a start by any of the three counts for all.
 * Mesa, for one, lets a child start it again and then hangs when the child exits. */
#ifndef WS_BACKEND_DRIVERS_H
#define WS_BACKEND_DRIVERS_H

#include "base/status.h"

/* Call it before a driver is loaded. `api`, a literal, is for the message. */
void ws_drivers_note_start(const char *api);

/* Call it in a new child. */
void ws_drivers_note_fork(void);

/* In a child that was forked after a start, no driver may be called, not even to free an object.
 * The check gives WS_UNAVAILABLE there. */
bool ws_drivers_are_forked(void);
ws_status ws_drivers_check_process(void);

#endif
