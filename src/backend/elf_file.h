/* Reading the sections and symbols of a 64-bit ELF file in memory, which may be damaged or
 * unaligned. Nothing outside the file is ever read. */
#ifndef WS_BACKEND_ELF_FILE_H
#define WS_BACKEND_ELF_FILE_H

#include <elf.h>
#include <stdbool.h>
#include <string.h>

typedef struct ws_elf {
    const char *bytes;
    size_t size;
    Elf64_Ehdr header;
} ws_elf;

typedef struct ws_elf_symbols {
    const char *table;
    size_t count;
    Elf64_Shdr names; /* The section, which lies within the file. */
} ws_elf_symbols;

/* Whether `size` bytes include `length` at `offset`. */
static inline bool ws_bytes_hold(size_t size, uint64_t offset, uint64_t length)
{
    return offset <= size && length <= size - offset;
}

/* False unless it is such a file, with the whole of its section table. */
static inline bool ws_elf_open(const char *bytes, size_t size, ws_elf *file)
{
    *file = (ws_elf){.bytes = bytes, .size = size};
    if (size < sizeof file->header)
        return false;

    memcpy(&file->header, bytes, sizeof file->header);
    return memcmp(bytes, ELFMAG, SELFMAG) == 0 && bytes[EI_CLASS] == ELFCLASS64 &&
           ws_bytes_hold(size, file->header.e_shoff, file->header.e_shnum * sizeof(Elf64_Shdr));
}

/* All zero if there is no such section. */
static inline Elf64_Shdr ws_elf_section(const ws_elf *file, size_t index)
{
    Elf64_Shdr section = {0};
    if (index < file->header.e_shnum)
        memcpy(&section, file->bytes + file->header.e_shoff + index * sizeof section,
               sizeof section);
    return section;
}

/* NULL unless the file has all of the section's bytes. */
static inline const char *ws_elf_content(const ws_elf *file, Elf64_Shdr section)
{
    bool is_whole = ws_bytes_hold(file->size, section.sh_offset, section.sh_size);
    return is_whole ? file->bytes + section.sh_offset : NULL;
}

/* "" unless the string ends within its section. */
static inline const char *ws_elf_string(const ws_elf *file, Elf64_Shdr names, size_t offset)
{
    const char *content = ws_elf_content(file, names);
    bool ends =
        content && offset < names.sh_size && memchr(content + offset, '\0', names.sh_size - offset);
    return ends ? content + offset : "";
}

static inline const char *ws_elf_section_name(const ws_elf *file, Elf64_Shdr section)
{
    return ws_elf_string(file, ws_elf_section(file, file->header.e_shstrndx), section.sh_name);
}

/* False unless the file has a whole symbol table, with its names. */
static inline bool ws_elf_find_symbols(const ws_elf *file, ws_elf_symbols *symbols)
{
    for (size_t index = 0; index < file->header.e_shnum; index++) {
        Elf64_Shdr section = ws_elf_section(file, index);
        if (section.sh_type != SHT_SYMTAB)
            continue;

        *symbols = (ws_elf_symbols){.table = ws_elf_content(file, section),
                                    .count = section.sh_size / sizeof(Elf64_Sym),
                                    .names = ws_elf_section(file, section.sh_link)};
        return symbols->table && symbols->names.sh_size && ws_elf_content(file, symbols->names);
    }
    return false;
}

static inline Elf64_Sym ws_elf_symbol(const ws_elf_symbols *symbols, size_t index)
{
    Elf64_Sym symbol;
    memcpy(&symbol, symbols->table + index * sizeof symbol, sizeof symbol);
    return symbol;
}

#endif
