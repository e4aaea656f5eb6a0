/* A kernel's references, counted so that threads can share a hot kernel without contention.
 *
 * While a variant names a kernel, the cache keeps it alive, so nobody needs the exact count. For
 * that time the count is spread: ws_kernel_retain and ws_kernel_release use one counter per lane,
 * and the object's own count is raised so far that it cannot reach zero. Gathering adds them up. */
#ifndef WS_KERNEL_REFERENCES_H
#define WS_KERNEL_REFERENCES_H

#include "base/status.h"
#include "kernel/kernel.h"

ws_kernel *ws_kernel_retain_in_lane(ws_kernel *kernel, unsigned lane);

/* These three need the cache lock and a reference. Spreading and gathering nest. */
ws_status ws_kernel_spread(ws_kernel *kernel);
void ws_kernel_gather(ws_kernel *kernel);

/* Whether only caches hold it. That can change at once, so it suits only a choice of victims. */
bool ws_kernel_is_idle(const ws_kernel *kernel);

#endif
