/* Plans. A training step comes through here, so each query is one call that drops the GIL once. */
#include "binding.h"

enum { MAX_TABLES = 10, CHECKED_TABLE_FIELDS = 4 };

/* The buffers that one query has wrapped around bare addresses. */
typedef struct wrapped {
    ws_device *device;
    ws_buffer *buffers[MAX_TABLES];
    size_t count;
} wrapped;

/* The caller vouches for the extent, and the plan marks only the range that it touches. */
static bool wrap_address(wrapped *made, void *address, ws_buffer **buffer)
{
    if (!address)
        return true;
    if (!check(ws_buffer_wrap(made->device, address, PTRDIFF_MAX, NULL, buffer)))
        return false;
    made->buffers[made->count++] = *buffer;
    return true;
}

/* None, an address, (address, strides...) or (buffer, offset, strides...). */
static bool parse_table(wrapped *made, PyObject *given, ws_table *table)
{
    void *address = NULL;
    if (given == Py_None)
        return true;
    if (!PyTuple_Check(given))
        return as_address(given, &address) && wrap_address(made, address, &table->buffer);

    bool parsed = PyTuple_Size(given) == CHECKED_TABLE_FIELDS
                      ? UNPACK(given, IN(table->buffer), IN(table->offset), IN(table->row_stride),
                               IN(table->column_stride))
                      : UNPACK(given, IN(address), IN(table->row_stride), IN(table->column_stride));
    if (!table->row_stride)
        table->row_stride = WS_BROADCAST;
    if (!table->column_stride)
        table->column_stride = WS_BROADCAST;
    return parsed && wrap_address(made, address, &table->buffer);
}

/* The tables are the last arguments. */
static bool parse_tables(wrapped *made, PyObject *const *args, Py_ssize_t arg_count,
                         ws_table *const *tables, size_t count)
{
    bool parsed = (size_t)arg_count == count;
    if (!parsed)
        PyErr_Format(PyExc_TypeError, "expected %zu tables", count);
    for (size_t at = 0; at < count && parsed; at++)
        parsed = parse_table(made, args[at], tables[at]);
    return parsed;
}

static void release_wrapped(wrapped *made)
{
    while (made->count)
        ws_buffer_release(made->buffers[--made->count]);
}

static ws_status then_wait(ws_status queued, ws_stream *stream, bool wait)
{
    return queued == WS_OK && wait ? ws_stream_synchronize(stream) : queued;
}

static Py_ssize_t at_most(Py_ssize_t count, size_t limit)
{
    return count < (Py_ssize_t)limit ? count : (Py_ssize_t)limit;
}

FUNCTION(plan_evaluate)
{
    ws_plan *plan;
    ws_stream *stream;
    bool wait;
    ws_evaluation query = {.struct_size = sizeof query};
    parameter first[] = {IN(plan), IN(stream), IN(wait), IN(query.rows), IN(query.input)};
    Py_ssize_t taken = at_most(arg_count, COUNT_OF(first));
    if (!parse_arguments(args, taken, first, COUNT_OF(first)))
        return NULL;

    ws_table workspace = {0};
    ws_table *tables[MAX_TABLES] = {&query.weights_true, &query.weights_false, &query.evidence,
                                    &query.root,         &query.upstream,      &query.log_z,
                                    &query.status,       &query.grad_true,     &query.grad_false,
                                    &workspace};
    wrapped made = {.device = ws_stream_device(stream)};
    bool done = parse_tables(&made, args + taken, arg_count - taken, tables, COUNT_OF(tables));
    query.workspace = workspace.buffer;

    done = done && RUN(then_wait(ws_plan_evaluate(plan, stream, &query), stream, wait));
    release_wrapped(&made);
    return none_if(done);
}

/* No samples means the most probable assignment. */
FUNCTION(plan_assign)
{
    ws_plan *plan;
    ws_stream *stream;
    bool wait;
    ws_sampling sampling = {.struct_size = sizeof sampling};
    ws_assignment query = {.struct_size = sizeof query};
    parameter first[] = {
        IN(plan),        IN(stream),           IN(wait),          IN(query.rows),
        IN(query.input), IN(sampling.samples), IN(sampling.seed), IN(sampling.first_row)};
    Py_ssize_t taken = at_most(arg_count, COUNT_OF(first));
    if (!parse_arguments(args, taken, first, COUNT_OF(first)))
        return NULL;

    ws_table workspace = {0};
    ws_table *tables[] = {&query.weights_true, &query.weights_false, &query.evidence,
                          &query.root,         &query.assignments,   &query.log_weight,
                          &query.status,       &query.seed,          &workspace};
    wrapped made = {.device = ws_stream_device(stream)};
    bool done = parse_tables(&made, args + taken, arg_count - taken, tables, COUNT_OF(tables));
    query.workspace = workspace.buffer;

    done = done && RUN(then_wait(sampling.samples ? ws_plan_sample(plan, stream, &sampling, &query)
                                                  : ws_plan_most_probable(plan, stream, &query),
                                 stream, wait));
    release_wrapped(&made);
    return none_if(done);
}

FUNCTION(plan_create)
{
    ws_device *device;
    ws_circuit *circuit;
    ws_plan_options options = {.struct_size = sizeof options};
    ws_plan *plan;
    if (!PARSE(IN(device), IN(circuit), IN(options.type), IN(options.max_rows), IN(options.purpose),
               IN(options.as_written), IN(options.caller_workspace),
               IN(options.max_workspace_bytes), IN(options.executor), IN(options.store)) ||
        !RUN(ws_plan_create(device, circuit, &options, &plan)))
        return NULL;
    return own_plan(plan);
}

FUNCTION(plan_info)
{
    ws_plan *plan;
    ws_plan_info info = {.struct_size = sizeof info};
    if (!PARSE(IN(plan)) || !check(ws_plan_get_info(plan, &info)))
        return NULL;
    return DICT({"executor", of_text(ws_executor_name(info.executor))}, OUT(info, levels),
                OUT(info, products), OUT(info, program_bytes), OUT(info, workspace_bytes),
                OUT(info, from_store));
}

PyMethodDef plan_functions[] = {
    EXPORT(plan_create), EXPORT(plan_info), EXPORT(plan_evaluate), EXPORT(plan_assign), {0}};
