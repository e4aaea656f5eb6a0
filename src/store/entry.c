/* One entry's file: a header, the data, and then the label. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/hash.h"
#include "base/portable.h"
#include "store/store.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "stored numbers are little-endian");

enum { HEADER_BYTES = 64, ATTEMPTS = 3 };

static const char magic[8] = {'w', 'a', 'r', 'm', 'b', 'l', 'o', 'b'};

typedef struct header {
    char magic[8];
    uint32_t version;
    uint32_t label_size;
    uint64_t data_size;
    uint64_t reserved; /* Zero. */
    ws_key key;
    ws_key checksum; /* Of the fields above, the data and the label. */
} header;

_Static_assert(sizeof(header) == HEADER_BYTES, "the header has no padding");

static ws_key checksum_of(const header *head, const void *data, const char *label)
{
    ws_key checksum = ws_key_of(head, offsetof(header, checksum));
    ws_key_add(&checksum, data, head->data_size);
    ws_key_add(&checksum, label, head->label_size);
    return checksum;
}

static ws_status damaged(const char *path, const char *how)
{
    return ws_fail(WS_BAD_INPUT, "%s is damaged: %s", path, how);
}

static ws_status read_exactly(int descriptor, const char *path, void *target, size_t size,
                              uint64_t offset)
{
    ssize_t got = ws_file_read_at(descriptor, target, size, offset);
    if (got < 0)
        return ws_fail_errno(errno, "cannot read %s", path);
    return (size_t)got == size ? WS_OK : damaged(path, "it is cut short");
}

static ws_status check_header(const header *head, const char *path, ws_key key, uint64_t file_size)
{
    if (memcmp(head->magic, magic, sizeof magic) != 0 || head->version != WS_STORE_VERSION)
        return damaged(path, "it does not start as an entry does");
    if (head->label_size >= WS_STORE_LABEL_BYTES || head->data_size > file_size ||
        HEADER_BYTES + head->data_size + head->label_size != file_size)
        return damaged(path, "its length is not the one that it states");
    return ws_key_equal(head->key, key) ? WS_OK : damaged(path, "it holds another key");
}

typedef struct entry_file {
    char path[PATH_MAX];
    int descriptor;
    struct stat facts;
} entry_file;

static ws_status check_file(entry_file *file)
{
    if (fstat(file->descriptor, &file->facts) != 0)
        return ws_fail_errno(errno, "cannot read %s", file->path);
    if (!S_ISREG(file->facts.st_mode) || file->facts.st_size < HEADER_BYTES)
        return damaged(file->path, "it is cut short");
    return ws_store_check_trust(file->path, &file->facts);
}

static ws_status open_entry(const ws_store *store, ws_key key, entry_file *file)
{
    ws_store_key_path(store, key, ".blob", file->path);
    file->descriptor = ws_file_open(file->path, O_RDONLY | O_NONBLOCK, 0);
    if (file->descriptor < 0) {
        /* Over NFS, a file that another machine has just removed is stale rather than missing. */
        int number = errno == ESTALE ? ENOENT : errno;
        return ws_fail_errno(number, "cannot open %s", file->path);
    }

    ws_status status = check_file(file);
    if (status != WS_OK)
        close(file->descriptor);
    return status;
}

/* Gives the whole file, once it has passed every check. */
static ws_status read_entry(const entry_file *file, ws_key key, header **entry)
{
    size_t size = (size_t)file->facts.st_size;
    header *head = ws_allocate_aligned(size, HEADER_BYTES);
    if (!head)
        return WS_NO_MEMORY;

    const char *data = (const char *)(head + 1);
    ws_status status = read_exactly(file->descriptor, file->path, head, size, 0);
    if (status == WS_OK)
        status = check_header(head, file->path, key, size);
    if (status == WS_OK &&
        !ws_key_equal(head->checksum, checksum_of(head, data, data + head->data_size)))
        status = damaged(file->path, "its checksum is wrong");

    if (status == WS_OK)
        *entry = head;
    else
        ws_free(head);
    return status;
}

/* The file system's own clock ticks too slowly to order uses. A failure only costs that order. */
static void mark_used(int descriptor)
{
    struct timespec times[2] = {{.tv_nsec = UTIME_OMIT}};
    clock_gettime(CLOCK_REALTIME, &times[1]);
    futimens(descriptor, times);
}

ws_status ws_store_get(ws_store *store, ws_key key, void **data, size_t *size)
{
    WS_REQUIRE(data);
    *data = NULL;
    WS_REQUIRE(store);
    WS_REQUIRE(size);

    entry_file file;
    WS_TRY(open_entry(store, key, &file));

    header *entry = NULL;
    ws_status status = ws_store_check_key_folders(store, key);
    if (status == WS_OK)
        status = ws_store_is_expired(store, ws_store_last_use(&file.facts))
                     ? ws_fail(WS_NOT_FOUND, "%s went unused for too long", file.path)
                     : read_entry(&file, key, &entry);
    if (entry) {
        *data = entry + 1;
        *size = entry->data_size;
        if (!(store->flags & WS_STORE_READ_ONLY))
            mark_used(file.descriptor);
    }
    close(file.descriptor);
    return status;
}

void ws_store_free(void *data)
{
    if (data)
        ws_free((header *)data - 1);
}

ws_status ws_store_check_entry(const ws_store *store, ws_key key)
{
    entry_file file;
    WS_TRY(open_entry(store, key, &file));

    header *entry = NULL;
    ws_status status = read_entry(&file, key, &entry);
    ws_free(entry);
    close(file.descriptor);
    return status;
}

void ws_store_read_label(const ws_store *store, ws_key key, char label[WS_STORE_LABEL_BYTES])
{
    label[0] = '\0';
    entry_file file;
    if (open_entry(store, key, &file) != WS_OK)
        return;

    header head = {0};
    bool whole = read_exactly(file.descriptor, file.path, &head, sizeof head, 0) == WS_OK &&
                 check_header(&head, file.path, key, (uint64_t)file.facts.st_size) == WS_OK &&
                 read_exactly(file.descriptor, file.path, label, head.label_size,
                              HEADER_BYTES + head.data_size) == WS_OK;
    label[whole ? head.label_size : 0] = '\0';
    close(file.descriptor);
}

static uint64_t file_bytes(const header *head)
{
    return HEADER_BYTES + head->data_size + head->label_size;
}

static ws_status check_room(const ws_store *store, const header *head)
{
    if (head->data_size > INT64_MAX || file_bytes(head) > store->max_bytes)
        return ws_fail(WS_OVER_LIMIT,
                       "an entry of %" PRIu64 " bytes does not fit a store of %" PRIu64,
                       WS_MAX(file_bytes(head), head->data_size), store->max_bytes);
    return WS_OK;
}

/* There is no fsync: what a power cut leaves half written fails its checksum, and is a miss. */
static ws_status write_entry(const ws_store *store, const header *head, const void *data,
                             const char *label)
{
    char ending[32], part[PATH_MAX], path[PATH_MAX];
    uint64_t unique = ws_mix(ws_store_now()) ^ ws_mix((uintptr_t)ending) ^ (uint64_t)getpid();
    snprintf(ending, sizeof ending, ".%016" PRIx64 ".part", unique);
    ws_store_key_path(store, head->key, ending, part);
    ws_store_key_path(store, head->key, ".blob", path);

    ws_held_file file;
    WS_TRY(ws_held_file_open(store, part, O_EXCL, &file));
    flock(file.descriptor, LOCK_EX | LOCK_NB);

    ws_status status = ws_file_write_all(file.descriptor, part, head, sizeof *head);
    if (status == WS_OK)
        status = ws_file_write_all(file.descriptor, part, data, head->data_size);
    if (status == WS_OK)
        status = ws_file_write_all(file.descriptor, part, label, head->label_size);
    if (status == WS_OK) {
        mark_used(file.descriptor);
        status = ws_store_publish(store, part, path, file_bytes(head));
    }
    if (status != WS_OK)
        unlink(part);
    ws_held_file_close(&file);
    return status;
}

ws_status ws_store_put(ws_store *store, ws_key key, const char *label, const void *data,
                       size_t size)
{
    WS_REQUIRE(store);
    if (size)
        WS_REQUIRE(data);
    WS_TRY(ws_store_check_writable(store));
    WS_TRY(ws_store_check_key_folders(store, key));

    header head = {.version = WS_STORE_VERSION, .data_size = size, .key = key};
    memcpy(head.magic, magic, sizeof magic);
    head.label_size = label ? (uint32_t)strnlen(label, WS_STORE_LABEL_BYTES - 1) : 0;
    WS_TRY(check_room(store, &head));
    head.checksum = checksum_of(&head, data, label);

    /* Another process may clear the folder under the file that is being written. */
    ws_status status = WS_NOT_FOUND;
    for (int attempt = 0; attempt < ATTEMPTS && status == WS_NOT_FOUND; attempt++)
        status = write_entry(store, &head, data, label);
    return status == WS_NOT_FOUND ? WS_IO_ERROR : status;
}

ws_status ws_store_remove(ws_store *store, ws_key key)
{
    WS_REQUIRE(store);
    WS_TRY(ws_store_check_writable(store));

    char path[PATH_MAX];
    ws_store_key_path(store, key, ".blob", path);
    return unlink(path) == 0 ? WS_OK : ws_fail_errno(errno, "cannot remove %s", path);
}
