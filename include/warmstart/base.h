/* Statuses, logging and the conventions that hold wherever a comment does not say otherwise.
 *
 * Failure. A call that can fail returns a ws_status. Its outputs are then NULL or unchanged, and
 * ws_last_error() names the cause. The library never prints, exits or aborts. NULL where a handle
 * or a pointer is needed is WS_INVALID, and harmless in a call that has no status.
 *
 * Handles. One that comes back through a pointer argument is yours to release. A retain returns its
 * argument, which then needs one more release; both calls accept NULL. Objects and queued work keep
 * alive what they use, so any order of release is safe. A call's handles are of one device. Of the
 * rest that you pass, only a callback's context is needed once the call has returned.
 *
 * Structs. One that starts with `struct_size` may grow: set that to sizeof the struct, also in one
 * that the library fills. Zero in any other field means the default, and a NULL options pointer
 * means all defaults. Setting a field that the running library lacks is WS_UNSUPPORTED, and such a
 * field is filled with zero. Other structs never change. Enums and sets of bits may gain values.
 *
 * Time. A limit is a uint64_t of nanoseconds, and a measurement is a double of seconds.
 *
 * Threads. Any thread may call any function, and threads may share a handle with no lock of their
 * own. A forked child can go on using the CPU, but no GPU whose driver its parent has started. */
#ifndef WARMSTART_BASE_H
#define WARMSTART_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define WS_VERSION_MAJOR 0
#define WS_VERSION_MINOR 1
#define WS_VERSION_PATCH 0

#if defined(__GNUC__)
#define WS_API __attribute__((visibility("default")))
#else
#define WS_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

typedef enum ws_status {
    WS_OK = 0,
    WS_INVALID = 1,       /* An argument is wrong, or the call is not allowed in this state. */
    WS_NO_MEMORY = 2,     /* Host or device memory ran out. */
    WS_NOT_FOUND = 3,     /* No such file, entry point, global or key. */
    WS_UNSUPPORTED = 4,   /* This device or language cannot do that. */
    WS_UNAVAILABLE = 5,   /* A driver, compiler or device is missing on this machine. */
    WS_IO_ERROR = 6,      /* The operating system refused a read or a write. */
    WS_BAD_INPUT = 7,     /* A file, a binary or a circuit is malformed. */
    WS_COMPILE_ERROR = 8, /* A kernel did not compile. The message holds the compiler's log. */
    WS_DEVICE_ERROR = 9,  /* The driver failed, or a kernel faulted. */
    WS_NOT_READY = 10,    /* The work has not finished yet. */
    WS_TIMED_OUT = 11,    /* The wait is over, but not what it waited for. */
    WS_CANCELED = 12,     /* By a cancel call, or by a fork. */
    WS_OVER_LIMIT = 13,   /* The input is past a documented limit. */
    WS_UNDEFINED = 14,    /* The result is not a number, such as infinity times zero. */
    WS_STALE = 15         /* What the handle stood for has been evicted. */
} ws_status;

/* The version of the library that is running, such as "0.1.0". */
WS_API const char *ws_version(void);

/* The enumerator's name, such as "WS_INVALID". */
WS_API const char *ws_status_name(ws_status status);

/* What went wrong in this thread's latest failed call; "" if none has failed. Never NULL. The text
 * is valid until this thread next calls the library. */
WS_API const char *ws_last_error(void);

typedef enum ws_log_level {
    WS_LOG_ERROR = 1,
    WS_LOG_WARNING = 2,
    WS_LOG_INFO = 3,
    WS_LOG_DEBUG = 4
} ws_log_level;

/* Called from any thread, one call at a time. It must not call the library. */
typedef void (*ws_log_function)(void *context, ws_log_level level, const char *message);

/* Sends messages of `level` and more severe ones to `function`; NULL silences them, which is how a
 * program starts. Once this returns, the previous function is not running and is not called again.
 */
WS_API void ws_set_log(ws_log_level level, ws_log_function function, void *context);

/* A time limit, in nanoseconds, that never passes. */
#define WS_FOREVER UINT64_MAX

/* A digest of content, alike in every release. It guards against accidents, not an adversary. */
typedef struct ws_key {
    uint8_t bytes[16];
} ws_key;

WS_API ws_key ws_key_of(const void *data, size_t size);

#ifdef __cplusplus
}
#endif

#endif
