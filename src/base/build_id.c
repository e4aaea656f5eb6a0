#include "base/build_id.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#ifdef __ELF__
#include <elf.h>
#endif

#include "base/file.h"
#include "base/hash.h"
#include "base/memory.h"

enum { NOTES_BYTES = 1024 };

#ifdef __ELF__

static bool read_at(int descriptor, void *data, size_t size, uint64_t offset)
{
    return offset <= INT64_MAX && ws_file_read_at(descriptor, data, size, offset) == (ssize_t)size;
}

static bool add_from_notes(ws_key *key, int descriptor, const Elf64_Phdr *segment)
{
    unsigned char notes[NOTES_BYTES];
    size_t size = WS_MIN(segment->p_filesz, sizeof notes);
    size_t alignment = segment->p_align == 8 ? 8 : 4;
    if (!read_at(descriptor, notes, size, segment->p_offset))
        return false;

    for (size_t at = 0; at + sizeof(Elf64_Nhdr) <= size;) {
        Elf64_Nhdr note;
        memcpy(&note, notes + at, sizeof note);
        size_t name = at + sizeof note;
        size_t content = ws_round_up(name + note.n_namesz, alignment);
        if (content + note.n_descsz > size)
            return false;

        if (note.n_type == NT_GNU_BUILD_ID && note.n_descsz && note.n_namesz == sizeof "GNU" &&
            memcmp(notes + name, "GNU", sizeof "GNU") == 0) {
            ws_key_add(key, notes + content, note.n_descsz);
            return true;
        }
        at = ws_round_up(content + note.n_descsz, alignment);
    }
    return false;
}

static bool add_build_id(ws_key *key, int descriptor)
{
    Elf64_Ehdr header;
    if (!read_at(descriptor, &header, sizeof header, 0) ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_ident[EI_CLASS] != ELFCLASS64)
        return false;

    for (size_t index = 0; index < header.e_phnum; index++) {
        Elf64_Phdr segment;
        if (!read_at(descriptor, &segment, sizeof segment, header.e_phoff + index * sizeof segment))
            return false;
        if (segment.p_type == PT_NOTE && add_from_notes(key, descriptor, &segment))
            return true;
    }
    return false;
}

#else

static bool add_build_id(ws_key *key, int descriptor)
{
    (void)key, (void)descriptor;
    return false;
}

#endif

ws_status ws_key_add_build_id(ws_key *key, const char *path)
{
    int descriptor = ws_file_open(path, O_RDONLY, 0);
    if (descriptor < 0)
        return ws_fail_errno(errno, "cannot open %s", path);

    ws_status status =
        add_build_id(key, descriptor) ? WS_OK : ws_file_add_to_key(descriptor, path, key);
    close(descriptor);
    return status;
}
