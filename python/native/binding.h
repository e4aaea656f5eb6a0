/* warmstart._native: the public C API as flat functions, for the classes of the package to call.
 *
 * Arguments and results are converted by their C types, so a change in a public header either
 * carries over or does not compile. No thread of the library ever takes the GIL: see deferred.h. */
#ifndef WARMSTART_PYTHON_BINDING_H
#define WARMSTART_PYTHON_BINDING_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <stdlib.h>
#include <string.h>
#include <warmstart/warmstart.h>

#define COUNT_OF(array) (sizeof(array) / sizeof(array)[0])

/* Handles. Each is a Python object that releases its C handle when it dies. */

#define EACH_KIND(X)                                                                               \
    X(device)                                                                                      \
    X(buffer)                                                                                      \
    X(stream)                                                                                      \
    X(event)                                                                                       \
    X(store)                                                                                       \
    X(store_lock)                                                                                  \
    X(circuit)                                                                                     \
    X(builder)                                                                                     \
    X(counts)                                                                                      \
    X(weights)                                                                                     \
    X(plan)                                                                                        \
    X(kernel)                                                                                      \
    X(kernel_cache)                                                                                \
    X(graph)                                                                                       \
    X(executable)

/* as_KIND borrows the C handle, or gives NULL for None. own_KIND takes it, even if it fails. */
#define DECLARE_KIND(kind)                                                                         \
    bool as_##kind(PyObject *object, void *handle);                                                \
    PyObject *own_##kind(ws_##kind *handle);
EACH_KIND(DECLARE_KIND)

bool add_handle_type(PyObject *module);

/* Arguments. Text and bytes are borrowed from their Python objects, and None gives NULL. */

typedef struct span {
    const char *data;
    size_t size;
} span;

typedef struct parameter {
    bool (*convert)(PyObject *object, void *value);
    void *value;
} parameter;

bool as_object(PyObject *object, void *value);
bool as_bool(PyObject *object, void *value);
bool as_i32(PyObject *object, void *value);
bool as_u32(PyObject *object, void *value);
bool as_u64(PyObject *object, void *value);
bool as_address(PyObject *object, void *value);
bool as_text(PyObject *object, void *value);
bool as_span(PyObject *object, void *value);
bool as_key(PyObject *object, void *value);
bool as_dim3(PyObject *object, void *value);
bool as_store_options(PyObject *object, void *value);

/* clang-format off */
#define CONVERTER_OF_KIND(kind) ws_##kind *: as_##kind,
#define IN(variable)                                                                               \
    {_Generic((variable), EACH_KIND(CONVERTER_OF_KIND) PyObject *: as_object, bool: as_bool,       \
              int32_t: as_i32, uint32_t: as_u32, uint64_t: as_u64, void *: as_address,             \
              const char *: as_text, span: as_span, ws_key: as_key, ws_dim3: as_dim3,              \
              ws_store_options: as_store_options),                                                 \
     (void *)&(variable)}
/* clang-format on */

#define LISTED(type, ...) (type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__}) / sizeof(type)

bool parse_arguments(PyObject *const *args, Py_ssize_t given, const parameter *list, size_t count);
bool parse_tuple(PyObject *tuple, const parameter *list, size_t count);
#define PARSE(...) parse_arguments(args, arg_count, LISTED(parameter, __VA_ARGS__))
#define UNPACK(tuple, ...) parse_tuple(tuple, LISTED(parameter, __VA_ARGS__))

/* Converts each item of a tuple, into an array for PyMem_Free. NULL after a failure. */
void *parse_array(PyObject *tuple, bool (*convert)(PyObject *, void *), size_t item_size,
                  size_t *count);

/* Results. */

typedef struct field {
    const char *name;
    PyObject *value;
} field;

PyObject *of_text(const char *text);

/* clang-format off */
#define VALUE(value)                                                                               \
    _Generic((value), bool: PyBool_FromLong, int32_t: PyLong_FromLong,                             \
             uint32_t: PyLong_FromUnsignedLong, uint64_t: PyLong_FromUnsignedLongLong,             \
             double: PyFloat_FromDouble, void *: PyLong_FromVoidPtr, char *: of_text,              \
             const char *: of_text)(value)
#define OUT(record, member) {#member, VALUE((record).member)}
/* clang-format on */

/* Takes the values, of which any may be NULL with an exception set. */
PyObject *make_dict(const field *fields, size_t count);
#define DICT(...) make_dict(LISTED(field, __VA_ARGS__))

/* Calls. */

/* False, with the status raised as its exception, unless it is WS_OK. */
bool check(ws_status status);

/* The same for a call that is made without the GIL. */
void leave_python(void);
bool return_to_python(ws_status status);
#define RUN(call) (leave_python(), return_to_python(call))

/* Py_RETURN_NONE from later headers would not count the reference for Python 3.11. */
static inline PyObject *none_if(bool succeeded)
{
    return succeeded ? Py_NewRef(Py_None) : NULL;
}

#define FUNCTION(name)                                                                             \
    static PyObject *py_##name(PyObject *module __attribute__((unused)), PyObject *const *args,    \
                               Py_ssize_t arg_count)
/* clang-format off */
#define EXPORT(name) {#name, (PyCFunction)(void (*)(void))py_##name, METH_FASTCALL, NULL}
/* clang-format on */

/* Each file's functions, up to an empty entry. */
extern PyMethodDef call_functions[], circuit_functions[], deferred_functions[], device_functions[],
    graph_functions[], kernel_functions[], plan_functions[], store_functions[], stream_functions[],
    tensor_functions[];

#endif
