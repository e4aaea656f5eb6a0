/* The one Python type that owns a C handle, of any kind. */
#include "binding.h"
#include "deferred.h"

typedef struct handle_kind {
    const char *name;
    void (*release)(void *pointer);
} handle_kind;

typedef struct handle {
    PyObject base;
    const handle_kind *kind;
    void *pointer;
} handle;

static PyTypeObject *handle_type;

/* A release may wait for the device. */
static void release(const handle_kind *kind, void *pointer)
{
    PyThreadState *thread = PyEval_SaveThread();
    kind->release(pointer);
    PyEval_RestoreThread(thread);
    run_deferred();
}

static void destroy_handle(PyObject *object)
{
    handle self = *(handle *)object;
    PyObject_Free(object);
    Py_DECREF(handle_type);
    release(self.kind, self.pointer);
}

static PyObject *own(const handle_kind *kind, void *pointer)
{
    handle *self = PyObject_New(handle, handle_type);
    if (!self) {
        release(kind, pointer);
        return NULL;
    }
    self->kind = kind;
    self->pointer = pointer;
    return &self->base;
}

static bool borrow(const handle_kind *kind, PyObject *object, void **pointer)
{
    *pointer = NULL;
    if (Py_IS_TYPE(object, handle_type) && ((handle *)object)->kind == kind)
        *pointer = ((handle *)object)->pointer;
    else if (object != Py_None)
        PyErr_Format(PyExc_TypeError, "expected a %s, but got %R", kind->name, object);
    return *pointer || object == Py_None;
}

static void ws_store_lock_release(ws_store_lock *lock)
{
    ws_store_unlock(lock);
}

#define DEFINE_KIND(kind)                                                                          \
    static void release_##kind(void *pointer)                                                      \
    {                                                                                              \
        ws_##kind##_release(pointer);                                                              \
    }                                                                                              \
    static const handle_kind kind##_kind = {#kind, release_##kind};                                \
    bool as_##kind(PyObject *object, void *value)                                                  \
    {                                                                                              \
        void *pointer;                                                                             \
        bool borrowed = borrow(&kind##_kind, object, &pointer);                                    \
        *(ws_##kind **)value = pointer;                                                            \
        return borrowed;                                                                           \
    }                                                                                              \
    PyObject *own_##kind(ws_##kind *pointer)                                                       \
    {                                                                                              \
        return own(&kind##_kind, pointer);                                                         \
    }
EACH_KIND(DEFINE_KIND)

static PyObject *describe_handle(PyObject *object)
{
    const handle *self = (handle *)object;
    return PyUnicode_FromFormat("<warmstart %s at %p>", self->kind->name, self->pointer);
}

bool add_handle_type(PyObject *module)
{
    static PyType_Slot slots[] = {
        {Py_tp_dealloc, (void *)destroy_handle}, {Py_tp_repr, (void *)describe_handle}, {0}};
    static PyType_Spec spec = {.name = "warmstart._native.Handle",
                               .basicsize = sizeof(handle),
                               .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION,
                               .slots = slots};
    if (!handle_type)
        handle_type = (PyTypeObject *)PyType_FromSpec(&spec);
    return handle_type && PyModule_AddType(module, handle_type) == 0;
}
