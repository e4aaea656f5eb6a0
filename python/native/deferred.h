/* Work that the library's threads leave for Python: log messages, and tensors to give back.
 *
 * Those threads must not take the GIL. They may hold a lock that its holder wants, as in fork(),
 * and an interpreter that is exiting ends any thread that asks for it. */
#ifndef WARMSTART_PYTHON_DEFERRED_H
#define WARMSTART_PYTHON_DEFERRED_H

typedef struct deferred {
    struct deferred *next;
    void (*run)(struct deferred *work); /* Called once, with the GIL. */
} deferred;

/* Any thread. The work runs when a call of the library next returns, or else in the main thread. */
void defer(deferred *work);

/* Needs the GIL, and leaves any exception as it is. */
void run_deferred(void);

#endif
