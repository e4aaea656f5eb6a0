/* Pools: streams to borrow for a while, far more cheaply than creating them.
 *
 *     ws_stream_pool_lease(pool, WS_PRIORITY_HIGH, WS_FOREVER, &stream);
 *     ws_stream_launch(stream, kernel, &launch);
 *     ws_stream_release(stream);
 *
 * A lease is an ordinary non-blocking stream that nobody else has. It starts idle, with no failure
 * of its own, and has the priority that was asked for. Releasing its last handle ends the lease
 * without waiting for its work; its native handle must not be used after that.
 */
#ifndef WARMSTART_STREAM_POOL_H
#define WARMSTART_STREAM_POOL_H

#include <warmstart/stream.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ws_stream_pool ws_stream_pool;

typedef struct ws_stream_pool_options {
    size_t struct_size;
    uint32_t max_leases; /* At once, of each priority. Default: 32. */
    /* A stream that has not been leased for this many nanoseconds is destroyed when another of its
     * priority comes back. Default: one minute. WS_FOREVER keeps them. */
    uint64_t max_idle;
} ws_stream_pool_options;

/* Streams are created as they are first needed. */
WS_API ws_status ws_stream_pool_create(ws_device *device, const ws_stream_pool_options *options,
                                       ws_stream_pool **pool);

/* A new handle to the device's own pool, which has the default options. */
WS_API ws_status ws_stream_pool_default(ws_device *device, ws_stream_pool **pool);

WS_API ws_stream_pool *ws_stream_pool_retain(ws_stream_pool *pool);

/* Leases and requests stay valid. */
WS_API void ws_stream_pool_release(ws_stream_pool *pool);

/* If all leases of this priority are out, waits for one; the first to ask is served first.
 * WS_TIMED_OUT after `timeout` nanoseconds, and a timeout of 0 never waits. */
WS_API ws_status ws_stream_pool_lease(ws_stream_pool *pool, ws_priority priority, uint64_t timeout,
                                      ws_stream **stream);

/* A place in the line for a lease, to poll, wait on or cancel. */
typedef struct ws_lease_request ws_lease_request;

/* Returns at once. A request that is still waiting at a fork is cancelled in the child. */
WS_API ws_status ws_stream_pool_request(ws_stream_pool *pool, ws_priority priority,
                                        ws_lease_request **request);

/* Gives the lease, once: WS_INVALID after that. Any other failure keeps the place in line. */
WS_API ws_status ws_lease_request_wait(ws_lease_request *request, uint64_t timeout,
                                       ws_stream **stream);

/* True if the lease had not been given; the request's waiters then get WS_CANCELED. */
WS_API bool ws_lease_request_cancel(ws_lease_request *request);

/* Cancels the request first. A lease that it gave stays valid. */
WS_API void ws_lease_request_release(ws_lease_request *request);

/* Destroys the streams that have no work left and have not been leased for `idle` nanoseconds, and
 * returns how many. ws_device_trim does this to every pool, with 0. */
WS_API size_t ws_stream_pool_trim(ws_stream_pool *pool, uint64_t idle);

typedef struct ws_stream_pool_stats {
    size_t struct_size;
    uint64_t leased; /* These three are as of now; the rest count since the pool was created. */
    uint64_t kept;
    uint64_t waiting;
    uint64_t hits;   /* Leases that reused a stream. */
    uint64_t misses; /* Leases that created one. */
    uint64_t waits;  /* Those who found all leases out. */
    uint64_t timeouts;
    uint64_t trimmed;
    double wait_seconds;
} ws_stream_pool_stats;

WS_API ws_status ws_stream_pool_get_stats(ws_stream_pool *pool, ws_stream_pool_stats *stats);

#ifdef __cplusplus
}
#endif

#endif
