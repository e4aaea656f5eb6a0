#include "binding.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#include "deferred.h"

static deferred *_Atomic waiting; /* The latest first. */
static atomic_bool main_thread_asked;
static atomic_int threads_asking;
static atomic_bool exiting;

static PyObject *log_function;

static int run_in_main_thread(void *unused)
{
    (void)unused;
    atomic_store(&main_thread_asked, false);
    run_deferred();
    return 0;
}

void defer(deferred *work)
{
    work->next = atomic_load(&waiting);
    while (!atomic_compare_exchange_weak(&waiting, &work->next, work))
        continue;

    atomic_fetch_add(&threads_asking, 1);
    if (!atomic_load(&exiting) && !atomic_exchange(&main_thread_asked, true) &&
        Py_AddPendingCall(run_in_main_thread, NULL) != 0)
        atomic_store(&main_thread_asked, false);
    atomic_fetch_sub(&threads_asking, 1);
}

static int raise_in_main_thread(void *exception)
{
    PyErr_SetObject((PyObject *)Py_TYPE((PyObject *)exception), exception);
    Py_DECREF((PyObject *)exception);
    return -1;
}

/* Clears the exception, and keeps it unless an earlier one is kept. */
static void keep_exception(PyObject **kept)
{
    PyObject *type, *value, *traceback;
    PyErr_Fetch(&type, &value, &traceback);
    PyErr_NormalizeException(&type, &value, &traceback);
    if (!*kept)
        *kept = Py_XNewRef(value);
    Py_XDECREF(type);
    Py_XDECREF(value);
    Py_XDECREF(traceback);
}

/* Python runs a signal's handler in whatever code comes next, which may be this work. What the
 * handler raises is meant for the program, so it is raised again afterwards. */
static void run_in_order(deferred *work)
{
    PyObject *interruption = NULL;
    if (PyErr_CheckSignals() != 0)
        keep_exception(&interruption);

    for (deferred *next; work; work = next) {
        next = work->next;
        work->run(work);
        if (PyErr_Occurred() && !PyErr_ExceptionMatches(PyExc_Exception))
            keep_exception(&interruption);
        else if (PyErr_Occurred())
            PyErr_WriteUnraisable(NULL);
    }

    if (interruption && Py_AddPendingCall(raise_in_main_thread, interruption) != 0) {
        raise_in_main_thread(interruption);
        PyErr_WriteUnraisable(NULL);
    }
}

void run_deferred(void)
{
    if (!atomic_load_explicit(&waiting, memory_order_relaxed))
        return;

    deferred *in_order = NULL;
    for (deferred *work = atomic_exchange(&waiting, NULL), *next; work; work = next) {
        next = work->next;
        work->next = in_order;
        in_order = work;
    }

    PyObject *type, *value, *traceback;
    PyErr_Fetch(&type, &value, &traceback);
    run_in_order(in_order);
    PyErr_Restore(type, value, traceback);
}

typedef struct log_message {
    deferred work;
    ws_log_level level;
    char text[];
} log_message;

static void deliver_message(deferred *work)
{
    log_message *message = (log_message *)work;
    if (!atomic_load(&exiting))
        Py_XDECREF(
            PyObject_CallFunction(log_function, "iN", (int)message->level, of_text(message->text)));
    free(message);
}

static void keep_message(void *unused, ws_log_level level, const char *text)
{
    (void)unused;
    size_t size = strlen(text) + 1;
    log_message *message = malloc(sizeof *message + size);
    if (!message)
        return;

    message->work.run = deliver_message;
    message->level = level;
    memcpy(message->text, text, size);
    defer(&message->work);
}

static void forget_other_threads(void)
{
    atomic_store(&threads_asking, 0);
    atomic_store(&main_thread_asked, false);
}

FUNCTION(start)
{
    PyObject *function;
    if (!PARSE(IN(function)))
        return NULL;

    if (!log_function && pthread_atfork(NULL, NULL, forget_other_threads) != 0)
        return PyErr_NoMemory();
    Py_XDECREF(log_function);
    log_function = Py_NewRef(function);
    atomic_store(&exiting, false);
    ws_set_log(WS_LOG_DEBUG, keep_message, NULL);
    return none_if(true);
}

/* From here on, no thread of the library touches the interpreter. */
static PyObject *py_stop(PyObject *module, PyObject *unused)
{
    (void)module;
    (void)unused;
    ws_set_log(WS_LOG_ERROR, NULL, NULL);
    run_deferred();

    atomic_store(&exiting, true);
    while (atomic_load(&threads_asking))
        sched_yield();
    return none_if(true);
}

PyMethodDef deferred_functions[] = {EXPORT(start), {"stop", py_stop, METH_NOARGS, NULL}, {0}};
