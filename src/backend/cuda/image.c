#include "backend/cuda/image.h"

#include <stdlib.h>
#include <string.h>

#include "backend/cuda/ptx.h"
#include "backend/elf_file.h"
#include "base/hash.h"
#include "base/text.h"

enum { MACHINE_CUDA = 190 };

static const uint32_t fatbin_magic = 0xba55ed50;

typedef struct fatbin_header {
    uint32_t magic;
    uint16_t version;
    uint16_t header_size;
    uint64_t body_size;
} fatbin_header;

typedef struct fatbin_entry {
    uint32_t kind;
    uint32_t header_size;
    uint64_t body_size;
} fatbin_entry;

static ws_status check_part(const char *image, const char *part, size_t size, uint64_t offset,
                            uint64_t length)
{
    if (ws_bytes_hold(size, offset, length))
        return WS_OK;

    return ws_fail(WS_BAD_INPUT,
                   "the %s is truncated or damaged: it has %zu bytes, but %s takes %llu at offset "
                   "%llu",
                   image, size, part, (unsigned long long)length, (unsigned long long)offset);
}

static ws_status check_cubin(const char *bytes, size_t size)
{
    Elf64_Ehdr header;
    WS_TRY(check_part("cubin", "its header", size, 0, sizeof header));
    memcpy(&header, bytes, sizeof header);
    if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_machine != MACHINE_CUDA)
        return ws_fail(WS_BAD_INPUT, "this ELF file is for machine %u, and is no 64-bit cubin",
                       header.e_machine);
    if (header.e_shentsize != sizeof(Elf64_Shdr) || header.e_shstrndx >= header.e_shnum)
        return ws_fail(WS_BAD_INPUT, "the cubin's section table is damaged");

    WS_TRY(check_part("cubin", "its section table", size, header.e_shoff,
                      header.e_shnum * sizeof(Elf64_Shdr)));
    WS_TRY(check_part("cubin", "its segment table", size, header.e_phoff,
                      (uint64_t)header.e_phnum * header.e_phentsize));

    /* Some of NVIDIA's own section types give a size in device memory, and have no bytes here. */
    const ws_elf file = {bytes, size, header};
    for (size_t index = 0; index < header.e_shnum; index++) {
        Elf64_Shdr section = ws_elf_section(&file, index);
        bool has_bytes = section.sh_type != SHT_NOBITS && section.sh_type <= SHT_LOPROC;
        if (section.sh_type != SHT_NULL)
            WS_TRY(check_part("cubin", "a section", size, section.sh_offset,
                              has_bytes ? section.sh_size : 0));
    }
    return WS_OK;
}

static ws_status check_fatbin(const char *bytes, size_t size)
{
    fatbin_header header;
    WS_TRY(check_part("fatbin", "its header", size, 0, sizeof header));
    memcpy(&header, bytes, sizeof header);
    WS_TRY(check_part("fatbin", "its body", size, header.header_size, header.body_size));

    size_t end = header.header_size + header.body_size;
    for (size_t at = header.header_size; at < end;) {
        fatbin_entry entry;
        WS_TRY(check_part("fatbin", "an entry's header", end, at, sizeof entry));
        memcpy(&entry, bytes + at, sizeof entry);
        if (entry.header_size < sizeof entry)
            return ws_fail(WS_BAD_INPUT, "the fatbin's entry at offset %zu is damaged", at);
        WS_TRY(check_part("fatbin", "an entry", end, at + entry.header_size, entry.body_size));
        at += entry.header_size + entry.body_size;
    }
    return WS_OK;
}

static const char *skip_space_and_comments(const char *text)
{
    for (;;) {
        text += strspn(text, " \t\r\n");
        const char *close = strncmp(text, "/*", 2) == 0 ? strstr(text + 2, "*/") : NULL;
        if (close)
            text = close + 2;
        else if (strncmp(text, "//", 2) == 0 || *text == '#')
            text += strcspn(text, "\n");
        else
            return text;
    }
}

static ws_status check_ptx(const char *text, size_t size, ws_cuda_image *image)
{
    const char *start = skip_space_and_comments(text);
    if (!ws_starts_with(start, ".version"))
        return ws_fail(WS_BAD_INPUT,
                       "these %zu bytes are not a cubin, a fatbin, or PTX, which starts with "
                       ".version",
                       size);

    size_t length = strlen(text);
    for (size_t at = length; at < size; at++)
        if (text[at])
            return ws_fail(WS_BAD_INPUT, "the PTX has a NUL byte at offset %zu of %zu", length,
                           size);

    char *end;
    image->ptx_major = (unsigned)strtoul(start + strlen(".version"), &end, 10);
    image->ptx_minor = *end == '.' ? (unsigned)strtoul(end + 1, NULL, 10) : 0;
    return WS_OK;
}

ws_status ws_cuda_image_check(const char *bytes, size_t size, ws_cuda_image *image)
{
    *image = (ws_cuda_image){.kind = WS_CUDA_IMAGE_PTX};
    if (size >= SELFMAG && memcmp(bytes, ELFMAG, SELFMAG) == 0) {
        image->kind = WS_CUDA_IMAGE_CUBIN;
        return check_cubin(bytes, size);
    }
    if (size >= sizeof fatbin_magic && memcmp(bytes, &fatbin_magic, sizeof fatbin_magic) == 0) {
        image->kind = WS_CUDA_IMAGE_FATBIN;
        return check_fatbin(bytes, size);
    }
    return check_ptx(bytes, size, image);
}

/* A kernel's notes are records of a format, an attribute and a 16-bit value. */
typedef struct note {
    uint8_t format;
    uint8_t attribute;
    uint16_t value;
} note;

enum { FORMAT_SHORT = 3, FORMAT_SIZED = 4 /* The value counts bytes that follow. */ };
enum { ATTRIBUTE_PARAMETER_BYTES = 0x19 };

static uint64_t parameter_bytes(const char *notes, size_t size)
{
    note next;
    for (size_t at = 0; ws_bytes_hold(size, at, sizeof next); at += sizeof next) {
        memcpy(&next, notes + at, sizeof next);
        if (next.format == FORMAT_SHORT && next.attribute == ATTRIBUTE_PARAMETER_BYTES)
            return next.value;
        if (next.format == FORMAT_SIZED)
            at += next.value;
    }
    return WS_MAP_ABSENT;
}

ws_status ws_cuda_cubin_parameters(const char *bytes, size_t size, ws_map *spans)
{
    static const char prefix[] = ".nv.info.";
    ws_elf file;
    if (!ws_elf_open(bytes, size, &file))
        return WS_OK;

    for (size_t index = 0; index < file.header.e_shnum; index++) {
        Elf64_Shdr section = ws_elf_section(&file, index);
        const char *name = ws_elf_section_name(&file, section);
        const char *notes = ws_elf_content(&file, section);
        if (!notes || !ws_starts_with(name, prefix))
            continue;

        name += strlen(prefix);
        uint64_t span = parameter_bytes(notes, section.sh_size);
        if (span != WS_MAP_ABSENT)
            WS_TRY(ws_map_add(spans, ws_hash(name, strlen(name)), span));
    }
    return WS_OK;
}

/* True too if its symbols cannot be read. */
static bool cubin_has_variables(const char *bytes, size_t size)
{
    ws_elf file;
    ws_elf_symbols symbols;
    if (!ws_elf_open(bytes, size, &file) || !ws_elf_find_symbols(&file, &symbols))
        return true;

    for (size_t index = 0; index < symbols.count; index++) {
        Elf64_Sym symbol = ws_elf_symbol(&symbols, index);
        if (ELF64_ST_TYPE(symbol.st_info) == STT_SECTION)
            continue;

        const char *section = ws_elf_section_name(&file, ws_elf_section(&file, symbol.st_shndx));
        if ((ws_starts_with(section, ".nv.global") || ws_starts_with(section, ".nv.constant3")) &&
            !ws_ptx_name_is_compilers(ws_elf_string(&file, symbols.names, symbol.st_name)))
            return true;
    }
    return false;
}

bool ws_cuda_image_has_variables(const char *bytes, size_t size, ws_cuda_image_kind kind)
{
    if (kind != WS_CUDA_IMAGE_CUBIN)
        return kind != WS_CUDA_IMAGE_PTX || ws_ptx_uses_variables(bytes);

    const size_t mark = sizeof WS_CUBIN_USES_NO_VARIABLES;
    if (size >= mark && memcmp(bytes + size - mark, WS_CUBIN_USES_NO_VARIABLES, mark) == 0)
        return false;
    return cubin_has_variables(bytes, size);
}
