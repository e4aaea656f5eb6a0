/* Devices and buffers. */
#include "binding.h"

static PyObject *describe_device(const ws_device_info *info)
{
    return DICT({"backend", of_text(ws_backend_name(info->backend))}, OUT(*info, index),
                OUT(*info, name), OUT(*info, model), OUT(*info, target), OUT(*info, driver),
                {"has_float64", PyBool_FromLong(info->features & WS_FEATURE_F64)},
                OUT(*info, units), OUT(*info, warp_size), OUT(*info, max_block_threads),
                OUT(*info, max_shared_bytes), OUT(*info, memory_bytes));
}

FUNCTION(backend_device_count)
{
    ws_backend backend;
    uint32_t count;
    return PARSE(IN(backend)) && RUN(ws_backend_device_count(backend, &count)) ? VALUE(count)
                                                                               : NULL;
}

FUNCTION(backend_device_info)
{
    ws_backend backend;
    uint32_t index;
    ws_device_info info = {.struct_size = sizeof info};
    if (!PARSE(IN(backend), IN(index)) || !RUN(ws_backend_device_info(backend, index, &info)))
        return NULL;
    return describe_device(&info);
}

FUNCTION(device_open)
{
    const char *name;
    ws_device *device;
    return PARSE(IN(name)) && RUN(ws_device_open(name, &device)) ? own_device(device) : NULL;
}

FUNCTION(device_open_for)
{
    ws_device_needs needs = {.struct_size = sizeof needs};
    ws_device *device;
    if (!PARSE(IN(needs.languages), IN(needs.features)) ||
        !RUN(ws_device_open_for(&needs, &device)))
        return NULL;
    return own_device(device);
}

FUNCTION(device_info)
{
    ws_device *device;
    ws_device_info info = {.struct_size = sizeof info};
    if (!PARSE(IN(device)) || !check(ws_device_get_info(device, &info)))
        return NULL;
    return describe_device(&info);
}

FUNCTION(device_synchronize)
{
    ws_device *device;
    return none_if(PARSE(IN(device)) && RUN(ws_device_synchronize(device)));
}

FUNCTION(device_trim)
{
    ws_device *device;
    return none_if(PARSE(IN(device)) && RUN((ws_device_trim(device), WS_OK)));
}

FUNCTION(buffer_create)
{
    ws_device *device;
    size_t size;
    bool pinned;
    if (!PARSE(IN(device), IN(size), IN(pinned)))
        return NULL;

    ws_buffer_options options = {.struct_size = sizeof options,
                                 .memory = pinned ? WS_MEMORY_PINNED : WS_MEMORY_DEVICE};
    ws_buffer *buffer;
    return RUN(ws_buffer_create(device, size, &options, &buffer)) ? own_buffer(buffer) : NULL;
}

FUNCTION(buffer_size)
{
    ws_buffer *buffer;
    return PARSE(IN(buffer)) ? VALUE(ws_buffer_size(buffer)) : NULL;
}

FUNCTION(buffer_host)
{
    ws_buffer *buffer;
    return PARSE(IN(buffer)) ? VALUE(ws_buffer_host(buffer)) : NULL;
}

/* The host's side of a blocking copy is any contiguous object with the buffer protocol. */
static PyObject *copy_with_host(PyObject *const *args, Py_ssize_t arg_count, bool to_host)
{
    ws_buffer *buffer;
    size_t offset;
    PyObject *host;
    Py_buffer view;
    if (!PARSE(IN(buffer), IN(offset), IN(host)) ||
        PyObject_GetBuffer(host, &view, to_host ? PyBUF_WRITABLE : PyBUF_SIMPLE) != 0)
        return NULL;

    size_t size = (size_t)view.len;
    bool copied = RUN(to_host ? ws_buffer_read(buffer, offset, view.buf, size)
                              : ws_buffer_write(buffer, offset, view.buf, size));
    PyBuffer_Release(&view);
    return none_if(copied);
}

FUNCTION(buffer_read)
{
    return copy_with_host(args, arg_count, true);
}

FUNCTION(buffer_write)
{
    return copy_with_host(args, arg_count, false);
}

PyMethodDef device_functions[] = {EXPORT(backend_device_count),
                                  EXPORT(backend_device_info),
                                  EXPORT(device_open),
                                  EXPORT(device_open_for),
                                  EXPORT(device_info),
                                  EXPORT(device_synchronize),
                                  EXPORT(device_trim),
                                  EXPORT(buffer_create),
                                  EXPORT(buffer_size),
                                  EXPORT(buffer_host),
                                  EXPORT(buffer_read),
                                  EXPORT(buffer_write),
                                  {0}};
