/* The module itself: every file's functions, and the headers' constants. */
#include "binding.h"

/* clang-format off */
#define CONSTANT(name) {#name, WS_##name}
/* clang-format on */

static const struct {
    const char *name;
    long value;
} CONSTANTS[] = {
    CONSTANT(LOG_ERROR),
    CONSTANT(LOG_WARNING),
    CONSTANT(LOG_INFO),
    CONSTANT(LOG_DEBUG),
    CONSTANT(FEATURE_F64),
    CONSTANT(FEATURE_I64),
    CONSTANT(PRIORITY_LOW),
    CONSTANT(PRIORITY_NORMAL),
    CONSTANT(PRIORITY_HIGH),
    CONSTANT(STORE_READ_ONLY),
    CONSTANT(MAX_VARIABLES),
    CONSTANT(DETERMINISM_UNKNOWN),
    CONSTANT(DETERMINISM_PROVED),
    CONSTANT(DETERMINISM_REFUTED),
    CONSTANT(F32),
    CONSTANT(F64),
    CONSTANT(FOR_GRADIENTS),
    CONSTANT(FOR_VALUES),
    CONSTANT(FOR_ASSIGNMENTS),
    CONSTANT(INPUT_LOG_WEIGHTS),
    CONSTANT(INPUT_WEIGHTS),
    CONSTANT(INPUT_PROBABILITIES),
    CONSTANT(INPUT_LOGITS),
    CONSTANT(ROW_OK),
    CONSTANT(ROW_ZERO),
    CONSTANT(ROW_UNDEFINED),
    CONSTANT(LANGUAGE_AUTO),
    CONSTANT(LANGUAGE_CUDA),
    CONSTANT(LANGUAGE_PTX),
    CONSTANT(LANGUAGE_CUBIN),
    CONSTANT(LANGUAGE_SPIRV),
    CONSTANT(LANGUAGE_WGSL),
    CONSTANT(LANGUAGE_METAL),
    CONSTANT(LANGUAGE_METALLIB),
    CONSTANT(ORIGIN_COMPILED),
    CONSTANT(ORIGIN_DISK),
    CONSTANT(ORIGIN_MEMORY),
    CONSTANT(ORIGIN_BINARY),
    CONSTANT(KERNEL_CACHE_NO_MEMORY),
    CONSTANT(KERNEL_CACHE_NO_DISK),
    CONSTANT(ARG_I32),
    CONSTANT(ARG_U32),
    CONSTANT(ARG_I64),
    CONSTANT(ARG_U64),
    CONSTANT(ARG_F32),
    CONSTANT(ARG_F64),
    CONSTANT(ARG_BYTES),
    CONSTANT(ARG_OPAQUE),
    CONSTANT(ARG_READ),
    CONSTANT(ARG_WRITE),
    CONSTANT(ARG_OVERWRITE),
    CONSTANT(LAUNCH_COOPERATIVE),
    CONSTANT(LAUNCH_OVERLAP),
    CONSTANT(LAUNCH_ELEMENTWISE),
    CONSTANT(CAPTURE_THREAD_LOCAL),
    CONSTANT(CAPTURE_GLOBAL),
    CONSTANT(CAPTURE_RELAXED),
};

static PyObject *list_names(const char *(*name_of)(unsigned), unsigned first)
{
    PyObject *names = PyDict_New();
    for (unsigned number = first; names && name_of(number); number++) {
        PyObject *value = VALUE(number);
        if (!value || PyDict_SetItemString(names, name_of(number), value) != 0)
            Py_CLEAR(names);
        Py_XDECREF(value);
    }
    return names;
}

static const char *name_backend(unsigned number)
{
    return ws_backend_name((ws_backend)number);
}

static const char *name_executor(unsigned number)
{
    return ws_executor_name((ws_executor)number);
}

static const char *name_pass(unsigned number)
{
    return ws_pass_name((ws_pass)number);
}

/* Takes the value. */
static bool add(PyObject *module, const char *name, PyObject *value)
{
    bool added = PyModule_AddObjectRef(module, name, value) == 0;
    Py_XDECREF(value);
    return added;
}

static bool fill_module(PyObject *module)
{
    PyMethodDef *tables[] = {call_functions,   circuit_functions, deferred_functions,
                             device_functions, graph_functions,   kernel_functions,
                             plan_functions,   store_functions,   stream_functions,
                             tensor_functions};
    for (size_t at = 0; at < COUNT_OF(tables); at++)
        if (PyModule_AddFunctions(module, tables[at]) != 0)
            return false;
    for (size_t at = 0; at < COUNT_OF(CONSTANTS); at++)
        if (PyModule_AddIntConstant(module, CONSTANTS[at].name, CONSTANTS[at].value) != 0)
            return false;

    return add_handle_type(module) && add(module, "VERSION", of_text(ws_version())) &&
           add(module, "FOREVER", VALUE(WS_FOREVER)) &&
           add(module, "BACKENDS", list_names(name_backend, WS_BACKEND_CPU)) &&
           add(module, "EXECUTORS", list_names(name_executor, WS_EXECUTOR_AUTO)) &&
           add(module, "PASSES", list_names(name_pass, 0));
}

PyMODINIT_FUNC PyInit__native(void);
PyMODINIT_FUNC PyInit__native(void)
{
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "warmstart._native",
                                     .m_size = -1};
    PyObject *module = PyModule_Create(&definition);
    if (module && !fill_module(module))
        Py_CLEAR(module);
    return module;
}
