/* Futures and callbacks: learning that a stream's work has ended, without blocking on it.
 *
 * Neither holds the stream up, and both outlive its handle. On a capturing stream they are refused
 * with WS_INVALID, which leaves the capture unharmed.
 */
#ifndef WARMSTART_FUTURE_H
#define WARMSTART_FUTURE_H

#include <warmstart/stream.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ws_future ws_future;

/* Gives a future that ends when the work queued so far has, with its first failure. */
WS_API ws_status ws_stream_watch(ws_stream *stream, ws_future **future);

/* Runs on a thread of the library's. It may block, take locks, and call the library or the driver;
 * on CUDA the device's context is current. After a failure, ws_last_error() has the cause. */
typedef void (*ws_stream_callback)(void *context, ws_status status);

/* Calls `callback` when the work queued so far has ended, well or not: exactly once if this returns
 * WS_OK, and otherwise never. One stream's callbacks run in order, and never delay another's.
 *
 * Synchronising does not wait for callbacks. `future`, which may be NULL, ends when this one has
 * returned. Those still pending are not called in a forked child, nor once the process exits. */
WS_API ws_status ws_stream_notify(ws_stream *stream, ws_stream_callback callback, void *context,
                                  ws_future **future);

/* Gives the outcome and its message, to any number of threads and as often as they ask.
 * WS_TIMED_OUT after `timeout` nanoseconds, and a timeout of 0 polls. */
WS_API ws_status ws_future_wait(ws_future *future, uint64_t timeout);

/* True if the future had not ended; its waiters, present and later, then get WS_CANCELED. Queued
 * work still runs, and a callback still gets its status. */
WS_API bool ws_future_cancel(ws_future *future);

WS_API ws_future *ws_future_retain(ws_future *future);

/* Neither waits nor cancels. */
WS_API void ws_future_release(ws_future *future);

#ifdef __cplusplus
}
#endif

#endif
