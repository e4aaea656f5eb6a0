/* Circuits, builders, counts, checks and weights files. */
#include "binding.h"

FUNCTION(circuit_load)
{
    const char *path;
    ws_circuit_options options = {.struct_size = sizeof options};
    ws_circuit *circuit;
    if (!PARSE(IN(path), IN(options.variables)) || !RUN(ws_circuit_load(path, &options, &circuit)))
        return NULL;
    return own_circuit(circuit);
}

FUNCTION(circuit_parse)
{
    span bytes;
    ws_circuit_options options = {.struct_size = sizeof options};
    ws_circuit *circuit;
    if (!PARSE(IN(bytes), IN(options.variables), IN(options.name)) ||
        !RUN(ws_circuit_parse(bytes.data, bytes.size, &options, &circuit)))
        return NULL;
    return own_circuit(circuit);
}

FUNCTION(circuit_save)
{
    ws_circuit *circuit;
    const char *path;
    return none_if(PARSE(IN(circuit), IN(path)) && RUN(ws_circuit_save(circuit, path)));
}

FUNCTION(circuit_serialize)
{
    ws_circuit *circuit;
    size_t size;
    if (!PARSE(IN(circuit)) || !RUN(ws_circuit_serialize(circuit, NULL, 0, &size)))
        return NULL;

    PyObject *bytes = PyBytes_FromStringAndSize(NULL, (Py_ssize_t)size);
    char *data = bytes ? PyBytes_AsString(bytes) : NULL;
    if (data && !RUN(ws_circuit_serialize(circuit, data, size, &size)))
        Py_CLEAR(bytes);
    return bytes;
}

FUNCTION(circuit_info)
{
    ws_circuit *circuit;
    ws_circuit_info info = {.struct_size = sizeof info};
    if (!PARSE(IN(circuit)) || !check(ws_circuit_get_info(circuit, &info)))
        return NULL;
    return DICT({"key", VALUE(ws_circuit_key(circuit))}, OUT(info, variables),
                OUT(info, variables_guessed), OUT(info, roots), OUT(info, depth), OUT(info, gates),
                OUT(info, edges));
}

FUNCTION(circuit_check)
{
    ws_circuit *circuit;
    ws_check_options options = {.struct_size = sizeof options};
    ws_circuit_info info = {.struct_size = sizeof info};
    if (!PARSE(IN(circuit), IN(options.max_steps)) || !check(ws_circuit_get_info(circuit, &info)))
        return NULL;

    options.counter_example = PyMem_Calloc(info.variables, sizeof *options.counter_example);
    if (!options.counter_example)
        return PyErr_NoMemory();

    ws_check_report report = {.struct_size = sizeof report};
    PyObject *result = NULL;
    if (RUN(ws_circuit_check(circuit, &options, &report)))
        result = DICT(OUT(report, determinism), OUT(report, smooth), OUT(report, unused_variables),
                      OUT(report, or_gates), OUT(report, proved_gates), OUT(report, decision_gates),
                      {"counter_example",
                       PyBytes_FromStringAndSize((char *)options.counter_example, info.variables)});
    PyMem_Free(options.counter_example);
    return result;
}

FUNCTION(circuit_count)
{
    ws_circuit *circuit;
    PyObject *given;
    ws_count_options options = {.struct_size = sizeof options};
    if (!PARSE(IN(circuit), IN(options.root), IN(given), IN(options.per_variable),
               IN(options.max_bytes)))
        return NULL;

    int32_t *literals = parse_array(given, as_i32, sizeof *literals, &options.assumption_count);
    options.assumptions = literals;
    ws_counts *counts;
    bool counted = literals && RUN(ws_circuit_count(circuit, &options, &counts));
    PyMem_Free(literals);
    return counted ? own_counts(counts) : NULL;
}

/* Base 16 takes linear time on both sides, and Python puts no limit on its length. */
FUNCTION(counts_get)
{
    ws_counts *counts;
    int32_t literal;
    if (!PARSE(IN(counts), IN(literal)))
        return NULL;

    size_t capacity = ws_counts_capacity(counts);
    char *text = PyMem_Malloc(capacity);
    if (!text)
        return PyErr_NoMemory();

    PyObject *count = NULL;
    if (check(ws_counts_get(counts, literal, 16, text, capacity)))
        count = PyLong_FromString(text, NULL, 16);
    PyMem_Free(text);
    return count;
}

static PyObject *py_builder_create(PyObject *module, PyObject *unused)
{
    (void)module;
    (void)unused;
    ws_builder *builder;
    return check(ws_builder_create(&builder)) ? own_builder(builder) : NULL;
}

/* A builder keeps its first failure for ws_builder_finish. */
static ws_status status_of_gate(ws_builder *builder, ws_gate gate)
{
    ws_circuit *none;
    return gate == WS_NO_GATE ? ws_builder_finish(builder, &gate, 1, NULL, &none) : WS_OK;
}

static PyObject *of_gate(ws_builder *builder, ws_gate gate)
{
    return check(status_of_gate(builder, gate)) ? VALUE(gate) : NULL;
}

FUNCTION(builder_literal)
{
    ws_builder *builder;
    int32_t literal;
    return PARSE(IN(builder), IN(literal)) ? of_gate(builder, ws_builder_literal(builder, literal))
                                           : NULL;
}

static PyObject *join(PyObject *const *args, Py_ssize_t arg_count,
                      ws_gate (*add)(ws_builder *, const ws_gate *, size_t))
{
    ws_builder *builder;
    PyObject *given;
    if (!PARSE(IN(builder), IN(given)))
        return NULL;

    size_t count;
    ws_gate *children = parse_array(given, as_u32, sizeof *children, &count);
    PyObject *gate = children ? of_gate(builder, add(builder, children, count)) : NULL;
    PyMem_Free(children);
    return gate;
}

FUNCTION(builder_and)
{
    return join(args, arg_count, ws_builder_and);
}

FUNCTION(builder_or)
{
    return join(args, arg_count, ws_builder_or);
}

static PyObject *constrain(PyObject *const *args, Py_ssize_t arg_count,
                           ws_gate (*add)(ws_builder *, size_t, const int32_t *, size_t))
{
    ws_builder *builder;
    size_t bound;
    PyObject *given;
    if (!PARSE(IN(builder), IN(bound), IN(given)))
        return NULL;

    size_t count;
    int32_t *literals = parse_array(given, as_i32, sizeof *literals, &count);
    ws_gate gate;
    bool added =
        literals && RUN(status_of_gate(builder, gate = add(builder, bound, literals, count)));
    PyMem_Free(literals);
    return added ? VALUE(gate) : NULL;
}

FUNCTION(builder_exactly)
{
    return constrain(args, arg_count, ws_builder_exactly);
}

FUNCTION(builder_at_most)
{
    return constrain(args, arg_count, ws_builder_at_most);
}

FUNCTION(builder_at_least)
{
    return constrain(args, arg_count, ws_builder_at_least);
}

FUNCTION(builder_finish)
{
    ws_builder *builder;
    PyObject *given;
    ws_circuit_options options = {.struct_size = sizeof options};
    if (!PARSE(IN(builder), IN(given), IN(options.variables)))
        return NULL;

    size_t count;
    ws_gate *roots = parse_array(given, as_u32, sizeof *roots, &count);
    ws_circuit *circuit;
    bool finished = roots && RUN(ws_builder_finish(builder, roots, count, &options, &circuit));
    PyMem_Free(roots);
    return finished ? own_circuit(circuit) : NULL;
}

FUNCTION(weights_load)
{
    const char *path;
    ws_weights *weights;
    return PARSE(IN(path)) && RUN(ws_weights_load(path, &weights)) ? own_weights(weights) : NULL;
}

FUNCTION(weights_variables)
{
    ws_weights *weights;
    return PARSE(IN(weights)) ? VALUE(ws_weights_variables(weights)) : NULL;
}

/* The true literals' doubles, then the false ones'. */
FUNCTION(weights_logs)
{
    ws_weights *weights;
    uint32_t variables;
    if (!PARSE(IN(weights), IN(variables)))
        return NULL;

    PyObject *bytes =
        PyByteArray_FromStringAndSize(NULL, (Py_ssize_t)(2 * sizeof(double) * variables));
    double *logs = bytes ? (double *)PyByteArray_AsString(bytes) : NULL;
    if (logs && !RUN(ws_weights_get_logs(weights, variables, logs, logs + variables)))
        Py_CLEAR(bytes);
    return bytes;
}

PyMethodDef circuit_functions[] = {EXPORT(circuit_load),
                                   EXPORT(circuit_parse),
                                   EXPORT(circuit_save),
                                   EXPORT(circuit_serialize),
                                   EXPORT(circuit_info),
                                   EXPORT(circuit_check),
                                   EXPORT(circuit_count),
                                   EXPORT(counts_get),
                                   {"builder_create", py_builder_create, METH_NOARGS, NULL},
                                   EXPORT(builder_literal),
                                   EXPORT(builder_and),
                                   EXPORT(builder_or),
                                   EXPORT(builder_exactly),
                                   EXPORT(builder_at_most),
                                   EXPORT(builder_at_least),
                                   EXPORT(builder_finish),
                                   EXPORT(weights_load),
                                   EXPORT(weights_variables),
                                   EXPORT(weights_logs),
                                   {0}};
