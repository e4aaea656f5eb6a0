/* Python objects to C values, and back. */
#include "binding.h"

bool as_object(PyObject *object, void *value)
{
    *(PyObject **)value = object;
    return true;
}

bool as_bool(PyObject *object, void *value)
{
    int truth = PyObject_IsTrue(object);
    *(bool *)value = truth > 0;
    return truth >= 0;
}

static bool out_of_range(PyObject *object, long long least, unsigned long long most)
{
    PyErr_Format(PyExc_OverflowError, "expected an integer from %lld to %llu, but got %R", least,
                 most, object);
    return false;
}

static bool as_within(PyObject *object, long long least, long long most, long long *value)
{
    int overflow;
    *value = PyLong_AsLongLongAndOverflow(object, &overflow);
    if (*value == -1 && PyErr_Occurred())
        return false;
    return (!overflow && *value >= least && *value <= most) || out_of_range(object, least, most);
}

bool as_i32(PyObject *object, void *value)
{
    long long wide;
    bool converted = as_within(object, INT32_MIN, INT32_MAX, &wide);
    *(int32_t *)value = (int32_t)wide;
    return converted;
}

bool as_u32(PyObject *object, void *value)
{
    long long wide;
    bool converted = as_within(object, 0, UINT32_MAX, &wide);
    *(uint32_t *)value = (uint32_t)wide;
    return converted;
}

bool as_u64(PyObject *object, void *value)
{
    PyObject *integer = PyNumber_Index(object);
    if (!integer)
        return false;

    uint64_t wide = PyLong_AsUnsignedLongLong(integer);
    Py_DECREF(integer);
    *(uint64_t *)value = wide;
    if (wide != UINT64_MAX || !PyErr_Occurred())
        return true;
    PyErr_Clear();
    return out_of_range(object, 0, UINT64_MAX);
}

bool as_address(PyObject *object, void *value)
{
    uint64_t address = 0;
    bool converted = object == Py_None || as_u64(object, &address);
    *(void **)value = (void *)(uintptr_t)address;
    return converted;
}

bool as_span(PyObject *object, void *value)
{
    char *data = NULL;
    Py_ssize_t size = 0;
    bool converted = object == Py_None || PyBytes_AsStringAndSize(object, &data, &size) == 0;
    *(span *)value = (span){data, (size_t)size};
    return converted;
}

/* Paths come as bytes, and other text as str. */
bool as_text(PyObject *object, void *value)
{
    span text = {0};
    if (PyUnicode_Check(object)) {
        Py_ssize_t size = 0;
        text.data = PyUnicode_AsUTF8AndSize(object, &size);
        text.size = (size_t)size;
        if (!text.data)
            return false;
    } else if (object != Py_None && !PyBytes_Check(object)) {
        PyErr_Format(PyExc_TypeError, "expected a string, but got %R", object);
        return false;
    } else if (!as_span(object, &text)) {
        return false;
    }

    *(const char **)value = text.data;
    if (!text.data || strlen(text.data) == text.size)
        return true;
    PyErr_SetString(PyExc_ValueError, "expected a string with no NUL character in it");
    return false;
}

bool as_key(PyObject *object, void *value)
{
    span bytes;
    if (!as_span(object, &bytes))
        return false;
    if (!bytes.data || bytes.size != sizeof(ws_key)) {
        PyErr_Format(PyExc_ValueError, "expected a key of %zu bytes, but got %zu", sizeof(ws_key),
                     bytes.size);
        return false;
    }
    memcpy(value, bytes.data, sizeof(ws_key));
    return true;
}

bool as_dim3(PyObject *object, void *value)
{
    ws_dim3 *shape = value;
    return UNPACK(object, IN(shape->x), IN(shape->y), IN(shape->z));
}

static bool has_count(Py_ssize_t given, size_t count)
{
    if (given >= 0 && (size_t)given != count)
        PyErr_Format(PyExc_TypeError, "expected %zu values, but got %zd", count, given);
    return (size_t)given == count;
}

bool parse_arguments(PyObject *const *args, Py_ssize_t given, const parameter *list, size_t count)
{
    bool parsed = has_count(given, count);
    for (size_t at = 0; at < count && parsed; at++)
        parsed = list[at].convert(args[at], list[at].value);
    return parsed;
}

static Py_ssize_t size_of_tuple(PyObject *tuple)
{
    if (PyTuple_Check(tuple))
        return PyTuple_Size(tuple);
    PyErr_Format(PyExc_TypeError, "expected a tuple, but got %R", tuple);
    return -1;
}

bool parse_tuple(PyObject *tuple, const parameter *list, size_t count)
{
    bool parsed = has_count(size_of_tuple(tuple), count);
    for (size_t at = 0; at < count && parsed; at++)
        parsed = list[at].convert(PyTuple_GetItem(tuple, (Py_ssize_t)at), list[at].value);
    return parsed;
}

void *parse_array(PyObject *tuple, bool (*convert)(PyObject *, void *), size_t item_size,
                  size_t *count)
{
    Py_ssize_t size = size_of_tuple(tuple);
    if (size < 0)
        return NULL;
    char *items = PyMem_Calloc((size_t)size, item_size);
    if (!items)
        return PyErr_NoMemory();

    for (Py_ssize_t at = 0; at < size; at++) {
        if (!convert(PyTuple_GetItem(tuple, at), items + (size_t)at * item_size)) {
            PyMem_Free(items);
            return NULL;
        }
    }
    *count = (size_t)size;
    return items;
}

/* Messages quote files, which may hold any bytes. */
PyObject *of_text(const char *text)
{
    if (!text)
        return Py_NewRef(Py_None);
    return PyUnicode_DecodeUTF8(text, (Py_ssize_t)strlen(text), "backslashreplace");
}

PyObject *make_dict(const field *fields, size_t count)
{
    PyObject *dict = PyErr_Occurred() ? NULL : PyDict_New();
    for (size_t at = 0; at < count; at++) {
        if (dict && PyDict_SetItemString(dict, fields[at].name, fields[at].value) != 0)
            Py_CLEAR(dict);
        Py_XDECREF(fields[at].value);
    }
    return dict;
}
