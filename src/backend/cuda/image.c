#include "backend/cuda/image.h"

#include <elf.h>
#include <stdlib.h>
#include <string.h>

#include "backend/cuda/ptx.h"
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

static bool holds(size_t size, uint64_t offset, uint64_t length)
{
    return offset <= size && length <= size - offset;
}

static ws_status check_part(const char *image, const char *part, size_t size, uint64_t offset,
                            uint64_t length)
{
    if (holds(size, offset, length))
        return WS_OK;

    return ws_fail(WS_BAD_INPUT,
                   "the %s is truncated or damaged: it has %zu bytes, but %s takes %llu at offset "
                   "%llu",
                   image, size, part, (unsigned long long)length, (unsigned long long)offset);
}

static Elf64_Shdr section_at(const char *bytes, const Elf64_Ehdr *header, size_t index)
{
    Elf64_Shdr section;
    memcpy(&section, bytes + header->e_shoff + index * sizeof section, sizeof section);
    return section;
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
    for (size_t index = 0; index < header.e_shnum; index++) {
        Elf64_Shdr section = section_at(bytes, &header, index);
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
    if (strncmp(start, ".version", strlen(".version")) != 0)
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
    for (size_t at = 0; holds(size, at, sizeof next); at += sizeof next) {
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
    Elf64_Ehdr header;
    memcpy(&header, bytes, sizeof header);
    Elf64_Shdr names = section_at(bytes, &header, header.e_shstrndx);

    for (size_t index = 0; index < header.e_shnum; index++) {
        Elf64_Shdr section = section_at(bytes, &header, index);
        if (!holds(size, names.sh_offset, section.sh_name) ||
            !holds(size, section.sh_offset, section.sh_size))
            continue;

        const char *name = bytes + names.sh_offset + section.sh_name;
        if (strncmp(name, prefix, strlen(prefix)) != 0)
            continue;

        name += strlen(prefix);
        uint64_t span = parameter_bytes(bytes + section.sh_offset, section.sh_size);
        if (span != WS_MAP_ABSENT)
            WS_TRY(ws_map_add(spans, ws_hash(name, strlen(name)), span));
    }
    return WS_OK;
}

static const char *string_at(const char *bytes, size_t size, const Elf64_Shdr *table, size_t offset)
{
    return holds(size, table->sh_offset, offset) ? bytes + table->sh_offset + offset : "";
}

static bool table_has_variables(const char *bytes, size_t size, const Elf64_Ehdr *header,
                                const Elf64_Shdr *table)
{
    Elf64_Shdr section_names = section_at(bytes, header, header->e_shstrndx);
    Elf64_Shdr names = section_at(bytes, header, table->sh_link);
    for (size_t index = 0; index < table->sh_size / sizeof(Elf64_Sym); index++) {
        Elf64_Sym symbol;
        memcpy(&symbol, bytes + table->sh_offset + index * sizeof symbol, sizeof symbol);
        if (ELF64_ST_TYPE(symbol.st_info) == STT_SECTION || symbol.st_shndx >= header->e_shnum)
            continue;

        size_t offset = section_at(bytes, header, symbol.st_shndx).sh_name;
        const char *section = string_at(bytes, size, &section_names, offset);
        if ((ws_starts_with(section, ".nv.global") || ws_starts_with(section, ".nv.constant3")) &&
            !ws_ptx_name_is_compilers(string_at(bytes, size, &names, symbol.st_name)))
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

    Elf64_Ehdr header;
    memcpy(&header, bytes, sizeof header);
    for (size_t index = 0; index < header.e_shnum; index++) {
        Elf64_Shdr table = section_at(bytes, &header, index);
        if (table.sh_type == SHT_SYMTAB && table.sh_link < header.e_shnum)
            return table_has_variables(bytes, size, &header, &table);
    }
    return true;
}
