/* The store on disk. */
#include "binding.h"

FUNCTION(key_of)
{
    span bytes;
    if (!PARSE(IN(bytes)))
        return NULL;
    ws_key key = ws_key_of(bytes.data, bytes.size);
    return PyBytes_FromStringAndSize((const char *)key.bytes, sizeof key.bytes);
}

bool as_store_options(PyObject *object, void *value)
{
    ws_store_options *options = value;
    *options = (ws_store_options){.struct_size = sizeof *options};
    return UNPACK(object, IN(options->path), IN(options->max_bytes), IN(options->max_age),
                  IN(options->flags));
}

FUNCTION(store_open)
{
    ws_store_options options;
    ws_store *store;
    if (!PARSE(IN(options)) || !RUN(ws_store_open(&options, &store)))
        return NULL;
    return own_store(store);
}

FUNCTION(store_path)
{
    ws_store *store;
    return PARSE(IN(store)) ? PyUnicode_DecodeFSDefault(ws_store_path(store)) : NULL;
}

FUNCTION(store_get)
{
    ws_store *store;
    ws_key key;
    void *data;
    size_t size;
    if (!PARSE(IN(store), IN(key)) || !RUN(ws_store_get(store, key, &data, &size)))
        return NULL;

    PyObject *bytes = PyBytes_FromStringAndSize(data, (Py_ssize_t)size);
    ws_store_free(data);
    return bytes;
}

FUNCTION(store_put)
{
    ws_store *store;
    ws_key key;
    const char *label;
    span bytes;
    return none_if(PARSE(IN(store), IN(key), IN(label), IN(bytes)) &&
                   RUN(ws_store_put(store, key, label, bytes.data, bytes.size)));
}

FUNCTION(store_remove)
{
    ws_store *store;
    ws_key key;
    return none_if(PARSE(IN(store), IN(key)) && RUN(ws_store_remove(store, key)));
}

FUNCTION(store_lock)
{
    ws_store *store;
    ws_key key;
    uint64_t timeout;
    ws_store_lock *lock;
    if (!PARSE(IN(store), IN(key), IN(timeout)) ||
        !RUN(ws_store_lock_key(store, key, timeout, &lock)))
        return NULL;
    return own_store_lock(lock);
}

static PyObject *survey(PyObject *const *args, Py_ssize_t arg_count,
                        ws_status (*walk)(ws_store *, ws_store_stats *))
{
    ws_store *store;
    ws_store_stats stats = {.struct_size = sizeof stats};
    if (!PARSE(IN(store)) || !RUN(walk(store, &stats)))
        return NULL;
    return DICT(OUT(stats, entries), OUT(stats, bytes), OUT(stats, max_bytes),
                OUT(stats, damaged_entries), OUT(stats, removed_entries),
                OUT(stats, removed_bytes));
}

FUNCTION(store_stats)
{
    return survey(args, arg_count, ws_store_get_stats);
}

FUNCTION(store_verify)
{
    return survey(args, arg_count, ws_store_verify);
}

FUNCTION(store_prune)
{
    return survey(args, arg_count, ws_store_prune);
}

FUNCTION(store_clear)
{
    return survey(args, arg_count, ws_store_clear);
}

PyMethodDef store_functions[] = {EXPORT(key_of),      EXPORT(store_open),  EXPORT(store_path),
                                 EXPORT(store_get),   EXPORT(store_put),   EXPORT(store_remove),
                                 EXPORT(store_lock),  EXPORT(store_stats), EXPORT(store_verify),
                                 EXPORT(store_prune), EXPORT(store_clear), {0}};
