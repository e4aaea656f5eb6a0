/* Back-pressure, for a back end whose streams would take any amount of work.
 *
 * A program that queues faster than the device runs, and never waits, would fill the host's memory.
 * So a milestone is recorded after each stretch of work, and whoever records it waits for the one
 * before. The device keeps a whole stretch to work on, and a short queue is never waited for. */
#ifndef WS_DEVICE_PACE_H
#define WS_DEVICE_PACE_H

#include "device/queue.h"

/* Call it, with no lock of the device's, after `command` has been submitted and held. */
void ws_queue_pace(ws_queue *queue, const ws_command *command);

#endif
