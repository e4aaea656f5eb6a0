/* A device with one queue, for the scheduler to drive. A batch runs when it is waited for. Its only
 * kernel appends a digit to a number. */
#ifndef WS_TESTS_SERIAL_FAKE_H
#define WS_TESTS_SERIAL_FAKE_H

#include "backend/serial/serial.h"
#include "support/support.h"

typedef struct fake_device {
    ws_serial *serial;

    /* For tests to set. */
    atomic_bool is_held; /* No batch ends. */
    atomic_int submit_status;
    atomic_int wait_status;

    /* What has happened. */
    atomic_int submits;
    atomic_int submits_from_helpers;
    atomic_int finishes;
    atomic_int recordings;
    atomic_int live_recordings;
    atomic_int barriers;
    atomic_int broken_promises; /* Of the scheduler's, as serial.h makes them. */
} fake_device;

extern fake_device fake;

void fake_open(bool has_timestamps);
void fake_close(void);

/* Commands. Numbers stand for device memory, unless they are the host's side of a transfer. */
ws_command fake_append(int *number, int digit);
ws_command fake_upload(int *number, const int *host);
ws_command fake_download(int *host, const int *number);

#endif
