/* The parsers' files name these, from layers that are not built. No target reaches them. */
#include "backend/backend.h"
#include "fuzz.h"

#define UNREACHED fuzz_fail(__FILE__, __LINE__, "no target calls this")

size_t ws_buffer_size(const ws_buffer *buffer)
{
    (void)buffer;
    UNREACHED;
}

ws_status ws_buffer_read(ws_buffer *source, size_t offset, void *target, size_t size)
{
    (void)source, (void)offset, (void)target, (void)size;
    UNREACHED;
}

uint32_t ws_backend_languages(ws_backend backend)
{
    (void)backend;
    UNREACHED;
}

const char *ws_backend_name(ws_backend backend)
{
    (void)backend;
    UNREACHED;
}
