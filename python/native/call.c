/* Calling the library: the GIL, and statuses as exceptions. */
#include "binding.h"
#include "deferred.h"

static PyObject *make_error; /* From a message and its status's name. */

/* The library never calls back into Python, so calls do not nest. */
static _Thread_local PyThreadState *absent_thread;

bool check(ws_status status)
{
    if (status == WS_OK)
        return true;

    PyObject *error = PyObject_CallFunction(make_error ? make_error : PyExc_RuntimeError, "Ns",
                                            of_text(ws_last_error()), ws_status_name(status));
    if (error)
        PyErr_SetObject((PyObject *)Py_TYPE(error), error);
    Py_XDECREF(error);
    return false;
}

void leave_python(void)
{
    absent_thread = PyEval_SaveThread();
}

bool return_to_python(ws_status status)
{
    PyEval_RestoreThread(absent_thread);
    bool succeeded = check(status);
    run_deferred();
    return succeeded;
}

FUNCTION(set_error_factory)
{
    PyObject *factory;
    if (!PARSE(IN(factory)))
        return NULL;

    Py_XDECREF(make_error);
    make_error = Py_NewRef(factory);
    return none_if(true);
}

PyMethodDef call_functions[] = {EXPORT(set_error_factory), {0}};
