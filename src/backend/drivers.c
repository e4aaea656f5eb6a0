#include "backend/drivers.h"

#include <stdatomic.h>

static _Atomic(const char *) started;

/* Changes only in a new child, which has one thread. */
static const char *inherited;

void ws_drivers_note_start(const char *api)
{
    atomic_store(&started, api);
}

void ws_drivers_note_fork(void)
{
    inherited = atomic_load(&started);
}

bool ws_drivers_are_forked(void)
{
    return inherited != NULL;
}

ws_status ws_drivers_check_process(void)
{
    if (inherited)
        return ws_fail(WS_UNAVAILABLE,
                       "this process was forked after its parent started %s, whose drivers stayed "
                       "there; spawn the process instead, or use the CPU",
                       inherited);
    return WS_OK;
}
