#include "base/memory.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/status.h"

static bool fits(size_t count, size_t size)
{
    return size == 0 || count <= (size_t)PTRDIFF_MAX / size;
}

/* Large arrays are read at random, and with small pages much of their time goes to faults and to
 * the TLB. The advice covers whole pages, so the mapping stays in one piece and can grow in place.
 */
static void ask_for_huge_pages(void *memory, size_t size)
{
#ifdef MADV_HUGEPAGE
    const size_t worthwhile = 4 << 20;
    if (size >= worthwhile) {
        size_t before = (uintptr_t)memory % (size_t)sysconf(_SC_PAGESIZE);
        madvise((char *)memory - before, size + before, MADV_HUGEPAGE);
    }
#else
    (void)memory, (void)size;
#endif
}

static void *checked(void *memory, size_t count, size_t size)
{
    if (!memory)
        ws_set_error("out of host memory for %.0f bytes", (double)count * (double)size);
    else
        ask_for_huge_pages(memory, count * size);
    return memory;
}

void *ws_allocate(size_t count, size_t size)
{
    return checked(fits(count, size) ? calloc(WS_MAX(count * size, 1), 1) : NULL, count, size);
}

void *ws_allocate_aligned(size_t size, size_t alignment)
{
    void *memory = NULL;
    if (!fits(size, 1) ||
        posix_memalign(&memory, WS_MAX(alignment, sizeof memory), WS_MAX(size, 1)))
        memory = NULL;
    return checked(memory, size, 1);
}

void *ws_reallocate(void *memory, size_t count, size_t size)
{
    void *moved = fits(count, size) ? realloc(memory, WS_MAX(count * size, 1)) : NULL;
    return checked(moved, count, size);
}

void *ws_copy_bytes(const void *data, size_t size)
{
    void *copy = ws_reallocate(NULL, size, 1);
    if (copy && size)
        memcpy(copy, data, size);
    return copy;
}

char *ws_copy_string(const char *text)
{
    return ws_copy_bytes(text, strlen(text) + 1);
}

void ws_free(void *memory)
{
    free(memory);
}
