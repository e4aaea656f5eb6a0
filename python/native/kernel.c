/* Kernels, their cache, and launches. */
#include "binding.h"

static bool as_header(PyObject *object, void *value)
{
    ws_header *header = value;
    return UNPACK(object, IN(header->name), IN(header->text));
}

static bool parse_words(PyObject *tuple, const char *const **words, size_t *count)
{
    *words = parse_array(tuple, as_text, sizeof **words, count);
    return *words != NULL;
}

/* Whether or not it succeeds, end with free_source. */
static bool parse_source(PyObject *tuple, ws_kernel_source *source)
{
    *source = (ws_kernel_source){.struct_size = sizeof *source};
    span code;
    PyObject *defines, *include_dirs, *options, *headers;
    if (!UNPACK(tuple, IN(source->language), IN(code), IN(source->path), IN(source->name),
                IN(source->entry), IN(defines), IN(include_dirs), IN(options), IN(headers),
                IN(source->target)))
        return false;

    source->code = code.data;
    source->code_size = code.size;
    source->headers =
        parse_array(headers, as_header, sizeof *source->headers, &source->header_count);
    return source->headers && parse_words(defines, &source->defines, &source->define_count) &&
           parse_words(include_dirs, &source->include_dirs, &source->include_dir_count) &&
           parse_words(options, &source->options, &source->option_count);
}

static void free_source(const ws_kernel_source *source)
{
    PyMem_Free((void *)source->defines);
    PyMem_Free((void *)source->include_dirs);
    PyMem_Free((void *)source->options);
    PyMem_Free((void *)source->headers);
}

FUNCTION(language_of)
{
    const char *path;
    span code;
    if (!PARSE(IN(path), IN(code)))
        return NULL;

    ws_language language = path ? ws_language_of_path(path) : WS_LANGUAGE_AUTO;
    if (language == WS_LANGUAGE_AUTO && code.data)
        language = ws_language_of_code(code.data, code.size);
    return VALUE(language);
}

FUNCTION(cache_default)
{
    ws_device *device;
    ws_kernel_cache *cache;
    if (!PARSE(IN(device)) || !RUN(ws_kernel_cache_default(device, &cache)))
        return NULL;
    return own_kernel_cache(cache);
}

FUNCTION(cache_create)
{
    ws_device *device;
    ws_store_options disk;
    PyObject *folders;
    ws_kernel_cache_options options = {.struct_size = sizeof options, .disk = &disk};
    if (!PARSE(IN(device), IN(options.max_entries), IN(options.max_bytes), IN(options.time_to_live),
               IN(disk), IN(folders), IN(options.flags)))
        return NULL;

    ws_kernel_cache *cache;
    bool created = (folders == Py_None ||
                    parse_words(folders, &options.read_only_dirs, &options.read_only_dir_count)) &&
                   RUN(ws_kernel_cache_create(device, &options, &cache));
    PyMem_Free((void *)options.read_only_dirs);
    return created ? own_kernel_cache(cache) : NULL;
}

FUNCTION(cache_load)
{
    ws_kernel_cache *cache;
    PyObject *given;
    if (!PARSE(IN(cache), IN(given)))
        return NULL;

    ws_kernel_source source;
    ws_load_report report = {.struct_size = sizeof report};
    ws_kernel *kernel;
    bool loaded =
        parse_source(given, &source) && RUN(ws_kernel_cache_load(cache, &source, &report, &kernel));
    free_source(&source);
    if (!loaded)
        return NULL;
    return DICT({"kernel", own_kernel(kernel)}, OUT(report, origin), OUT(report, seconds),
                OUT(report, reason));
}

FUNCTION(cache_build)
{
    ws_kernel_cache *cache;
    PyObject *given;
    if (!PARSE(IN(cache), IN(given)))
        return NULL;

    ws_kernel_source source;
    ws_kernel_binary *binary = NULL;
    PyObject *code = NULL;
    if (parse_source(given, &source) && RUN(ws_kernel_cache_build(cache, &source, NULL, &binary)))
        code = PyBytes_FromStringAndSize(binary->code, (Py_ssize_t)binary->code_size);
    ws_kernel_binary_free(binary);
    free_source(&source);
    return code;
}

FUNCTION(cache_invalidate)
{
    ws_kernel_cache *cache;
    PyObject *given;
    if (!PARSE(IN(cache), IN(given)))
        return NULL;

    ws_kernel_source source;
    bool dropped = parse_source(given, &source) && RUN(ws_kernel_cache_invalidate(cache, &source));
    free_source(&source);
    return none_if(dropped);
}

FUNCTION(cache_clear)
{
    ws_kernel_cache *cache;
    return none_if(PARSE(IN(cache)) && RUN(ws_kernel_cache_clear(cache)));
}

FUNCTION(cache_stats)
{
    ws_kernel_cache *cache;
    ws_kernel_cache_stats stats = {.struct_size = sizeof stats};
    if (!PARSE(IN(cache)) || !RUN(ws_kernel_cache_get_stats(cache, &stats)))
        return NULL;
    return DICT(OUT(stats, memory_entries), OUT(stats, memory_bytes), OUT(stats, memory_hits),
                OUT(stats, memory_misses), OUT(stats, evictions), OUT(stats, expirations),
                OUT(stats, disk_hits), OUT(stats, disk_misses), OUT(stats, disk_writes),
                OUT(stats, disk_errors), OUT(stats, compiles), OUT(stats, compile_errors),
                OUT(stats, compile_seconds), OUT(stats, seconds_saved), OUT(stats, last_miss));
}

static PyObject *of_arg_sizes(const ws_kernel_info *info)
{
    if (info->arg_count == WS_ARGS_UNKNOWN)
        return Py_NewRef(Py_None);

    PyObject *sizes = PyTuple_New((Py_ssize_t)info->arg_count);
    for (size_t at = 0; sizes && at < info->arg_count; at++) {
        PyObject *size = VALUE(info->arg_sizes[at]);
        if (!size || PyTuple_SetItem(sizes, (Py_ssize_t)at, size) != 0)
            Py_CLEAR(sizes);
    }
    return sizes;
}

FUNCTION(kernel_info)
{
    ws_kernel *kernel;
    ws_kernel_info info = {.struct_size = sizeof info};
    if (!PARSE(IN(kernel)) || !RUN(ws_kernel_get_info(kernel, &info)))
        return NULL;
    return DICT(OUT(info, name), {"arg_sizes", of_arg_sizes(&info)}, OUT(info, code_bytes),
                OUT(info, static_shared_bytes), OUT(info, max_block_threads), OUT(info, registers));
}

FUNCTION(kernel_global)
{
    ws_kernel *kernel;
    const char *name;
    ws_buffer *buffer;
    if (!PARSE(IN(kernel), IN(name)) || !RUN(ws_kernel_global(kernel, name, &buffer)))
        return NULL;
    return own_buffer(buffer);
}

/* (kind, buffer, offset, size) for a range, or (kind, bytes) for any value. */
static bool as_arg(PyObject *object, void *value)
{
    ws_arg *arg = value;
    if (PyTuple_Check(object) && PyTuple_Size(object) != 2)
        return UNPACK(object, IN(arg->kind), IN(arg->value.buffer), IN(arg->offset), IN(arg->size));

    span bytes;
    if (!UNPACK(object, IN(arg->kind), IN(bytes)))
        return false;
    if (arg->kind == WS_ARG_BYTES || arg->kind == WS_ARG_OPAQUE) {
        arg->value.pointer = bytes.data;
        arg->size = bytes.size;
    } else if (bytes.data && bytes.size <= sizeof arg->value) {
        memcpy(&arg->value, bytes.data, bytes.size);
    }
    return true;
}

FUNCTION(stream_launch)
{
    ws_stream *stream;
    ws_kernel *kernel;
    PyObject *given;
    ws_launch launch = {.struct_size = sizeof launch};
    if (!PARSE(IN(stream), IN(kernel), IN(launch.grid), IN(launch.block), IN(launch.cluster),
               IN(launch.flags), IN(launch.shared_bytes), IN(given)))
        return NULL;

    ws_arg *values = parse_array(given, as_arg, sizeof *values, &launch.arg_count);
    launch.args = values;
    bool queued = values && RUN(ws_stream_launch(stream, kernel, &launch));
    PyMem_Free(values);
    return none_if(queued);
}

PyMethodDef kernel_functions[] = {
    EXPORT(language_of), EXPORT(cache_default),    EXPORT(cache_create),  EXPORT(cache_load),
    EXPORT(cache_build), EXPORT(cache_invalidate), EXPORT(cache_clear),   EXPORT(cache_stats),
    EXPORT(kernel_info), EXPORT(kernel_global),    EXPORT(stream_launch), {0}};
