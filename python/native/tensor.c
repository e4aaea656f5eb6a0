/* Borrowing other libraries' tensors as buffers, and lending buffers as tensors. */
#include "binding.h"
#include "deferred.h"
#include "dlpack.h"

/* A tensor in either form: one of the two is set. */
typedef struct managed {
    dlpack_legacy *legacy;
    dlpack_versioned *versioned;
} managed;

static managed peek(PyObject *capsule)
{
    managed found = {0};
    if (PyCapsule_IsValid(capsule, DLPACK_VERSIONED_NAME))
        found.versioned = PyCapsule_GetPointer(capsule, DLPACK_VERSIONED_NAME);
    else if (PyCapsule_IsValid(capsule, DLPACK_LEGACY_NAME))
        found.legacy = PyCapsule_GetPointer(capsule, DLPACK_LEGACY_NAME);
    return found;
}

static void give_back(managed tensor)
{
    if (tensor.versioned && tensor.versioned->deleter)
        tensor.versioned->deleter(tensor.versioned);
    if (tensor.legacy && tensor.legacy->deleter)
        tensor.legacy->deleter(tensor.legacy);
}

static const dlpack_tensor *open_capsule(PyObject *capsule, managed *found)
{
    *found = peek(capsule);
    if (found->legacy)
        return &found->legacy->tensor;
    if (!found->versioned)
        PyErr_Format(PyExc_TypeError, "expected an unused DLPack capsule, but got %R", capsule);
    else if (found->versioned->major != DLPACK_MAJOR)
        PyErr_Format(PyExc_BufferError, "expected a tensor of DLPack %d, but got one of DLPack %u",
                     DLPACK_MAJOR, found->versioned->major);
    else
        return &found->versioned->tensor;
    return NULL;
}

static PyObject *of_extents(const int64_t *extents, int32_t rank)
{
    if (!extents && rank > 0)
        return Py_NewRef(Py_None);

    PyObject *tuple = PyTuple_New(rank);
    for (int32_t at = 0; tuple && at < rank; at++) {
        PyObject *extent = PyLong_FromLongLong(extents[at]);
        if (!extent || PyTuple_SetItem(tuple, at, extent) != 0)
            Py_CLEAR(tuple);
    }
    return tuple;
}

FUNCTION(tensor_describe)
{
    PyObject *capsule;
    managed found;
    const dlpack_tensor *tensor = PARSE(IN(capsule)) ? open_capsule(capsule, &found) : NULL;
    if (!tensor)
        return NULL;

    /* What is written to a copy would never reach the original. */
    bool read_only =
        found.versioned && found.versioned->flags & (DLPACK_READ_ONLY | DLPACK_IS_COPY);
    return Py_BuildValue(
        "K(iii)NNN", (unsigned long long)(uintptr_t)tensor->data + tensor->byte_offset,
        tensor->type_code, tensor->bits, tensor->lanes, of_extents(tensor->shape, tensor->rank),
        of_extents(tensor->strides, tensor->rank), VALUE(read_only));
}

typedef struct borrowed {
    deferred work;
    managed tensor;
    PyObject *owner; /* If there is no tensor. */
} borrowed;

static void end_borrowing(deferred *work)
{
    borrowed *loan = (borrowed *)work;
    give_back(loan->tensor);
    Py_XDECREF(loan->owner);
    free(loan);
}

static void on_buffer_release(void *work)
{
    defer(work);
}

/* The buffer holds the owner of its memory, a DLPack capsule or any object, until its last use. */
FUNCTION(tensor_borrow)
{
    PyObject *owner;
    ws_device *device;
    void *address;
    size_t size;
    if (!PARSE(IN(owner), IN(device), IN(address), IN(size)))
        return NULL;

    borrowed *loan = malloc(sizeof *loan);
    if (!loan)
        return PyErr_NoMemory();
    *loan = (borrowed){.work.run = end_borrowing, .tensor = peek(owner)};

    ws_buffer_wrap_options options = {
        .struct_size = sizeof options, .on_release = on_buffer_release, .context = loan};
    ws_buffer *buffer;
    if (!check(ws_buffer_wrap(device, address, size, &options, &buffer))) {
        free(loan);
        return NULL;
    }

    if (loan->tensor.versioned)
        PyCapsule_SetName(owner, DLPACK_USED(DLPACK_VERSIONED_NAME));
    else if (loan->tensor.legacy)
        PyCapsule_SetName(owner, DLPACK_USED(DLPACK_LEGACY_NAME));
    else
        loan->owner = Py_NewRef(owner);
    return own_buffer(buffer);
}

/* It holds no Python object, so the borrower may end it on any thread, at any time. */
typedef struct lent {
    dlpack_legacy legacy;
    dlpack_versioned versioned;
    ws_buffer *buffer;
    int64_t extents[]; /* The shape, then the strides. */
} lent;

static void end_lending(lent *loan)
{
    ws_buffer_release(loan->buffer);
    free(loan);
}

static void delete_legacy(dlpack_legacy *tensor)
{
    end_lending(tensor->context);
}

static void delete_versioned(dlpack_versioned *tensor)
{
    end_lending(tensor->context);
}

/* A borrower renames the capsule, and then calls the deleter itself. */
static void destroy_capsule(PyObject *capsule)
{
    give_back(peek(capsule));
}

FUNCTION(tensor_lend)
{
    ws_buffer *buffer;
    size_t offset;
    bool on_host, versioned, read_only, is_copy;
    uint32_t type_code, bits;
    span extents;
    dlpack_tensor tensor = {.lanes = 1};
    if (!PARSE(IN(buffer), IN(offset), IN(on_host), IN(tensor.device_type), IN(tensor.device_index),
               IN(type_code), IN(bits), IN(extents), IN(versioned), IN(read_only), IN(is_copy)))
        return NULL;

    lent *loan = malloc(sizeof *loan + extents.size);
    if (!loan)
        return PyErr_NoMemory();
    memcpy(loan->extents, extents.data, extents.size);
    loan->buffer = ws_buffer_retain(buffer);

    /* Several borrowers ignore `byte_offset`. */
    tensor.data = (char *)(on_host ? ws_buffer_host(buffer) : ws_buffer_native(buffer)) + offset;
    tensor.rank = (int32_t)(extents.size / (2 * sizeof(int64_t)));
    tensor.type_code = (uint8_t)type_code;
    tensor.bits = (uint8_t)bits;
    tensor.shape = loan->extents;
    tensor.strides = loan->extents + tensor.rank;
    loan->legacy = (dlpack_legacy){tensor, loan, delete_legacy};
    loan->versioned = (dlpack_versioned){.major = DLPACK_MAJOR,
                                         .context = loan,
                                         .deleter = delete_versioned,
                                         .flags = (read_only ? DLPACK_READ_ONLY : 0) |
                                                  (is_copy ? DLPACK_IS_COPY : 0),
                                         .tensor = tensor};

    PyObject *capsule =
        versioned ? PyCapsule_New(&loan->versioned, DLPACK_VERSIONED_NAME, destroy_capsule)
                  : PyCapsule_New(&loan->legacy, DLPACK_LEGACY_NAME, destroy_capsule);
    if (!capsule)
        end_lending(loan);
    return capsule;
}

PyMethodDef tensor_functions[] = {
    EXPORT(tensor_describe), EXPORT(tensor_borrow), EXPORT(tensor_lend), {0}};
