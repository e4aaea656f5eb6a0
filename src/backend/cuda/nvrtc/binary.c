/* Finding a kernel's symbol in PTX or a cubin, whose C++ names are mangled. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "backend/cuda/nvrtc/toolkit.h"
#include "backend/elf_file.h"
#include "base/memory.h"
#include "base/word_list.h"

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_$%"

enum { CUDA_ENTRY_MARK = 0x10 /* In a symbol's st_other. */, LISTED_BYTES = 300 };

/* Each kernel's symbol is appended to `kernels`, followed by a NUL. */
static void list_ptx(const char *text, ws_text *kernels)
{
    for (const char *at = text; (at = strstr(at, ".entry"));) {
        at += strlen(".entry");
        const char *name = at + strspn(at, " \t\r\n");
        size_t length = WS_MIN(strspn(name, NAME_CHARACTERS), INT_MAX);
        if (name > at && length)
            ws_add_word(kernels, "%.*s", (int)length, name);
    }
}

static void list_cubin(const char *bytes, size_t size, ws_text *kernels)
{
    ws_elf file;
    ws_elf_symbols symbols;
    if (!ws_elf_open(bytes, size, &file) || !ws_elf_find_symbols(&file, &symbols))
        return;

    for (size_t index = 0; index < symbols.count; index++) {
        Elf64_Sym symbol = ws_elf_symbol(&symbols, index);
        const char *name = ws_elf_string(&file, symbols.names, symbol.st_name);
        if (ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && (symbol.st_other & CUDA_ENTRY_MARK) &&
            *name)
            ws_add_word(kernels, "%s", name);
    }
}

/* Whether `symbol` is an overload or an instance of the function `entry`, such as "filters::blur".
 * A mangled name spells each part of that as its length and its letters. */
static bool mangles(const char *symbol, const char *entry)
{
    if (strncmp(symbol, "_Z", 2) != 0)
        return false;
    bool nested = symbol[2] == 'N';
    symbol += 2 + nested;

    for (;;) {
        char *letters;
        size_t length = strcspn(entry, ":");
        if (!isdigit((unsigned char)*symbol) || strtoull(symbol, &letters, 10) != length ||
            strncmp(letters, entry, length) != 0)
            return false;
        symbol = letters + length;
        if (!entry[length])
            return !nested || *symbol == 'E' || *symbol == 'I';
        if (!nested)
            return false;
        entry += length + strspn(entry + length, ":");
    }
}

static ws_status fail_to_choose(const ws_kernel_source *source, const ws_text *kernels,
                                bool several)
{
    ws_text list = {0};
    for (const char *kernel = NULL; (kernel = ws_next_word(kernels, kernel));) {
        bool full = list.count > LISTED_BYTES;
        ws_text_print(&list, "%s%s", list.count ? ", " : "", full ? "..." : kernel);
        if (full)
            break;
    }
    ws_set_error("%s has %s \"%s\"; its kernels' symbols are %s", source->name,
                 several ? "several kernels named" : "no kernel", source->entry,
                 list.items ? list.items : "");
    ws_text_free(&list);
    return several ? WS_INVALID : WS_NOT_FOUND;
}

static ws_status choose(const ws_kernel_source *source, const ws_text *kernels, ws_text *symbol)
{
    const char *match = source->entry;
    size_t matches = 0;
    for (const char *candidate = NULL; (candidate = ws_next_word(kernels, candidate));) {
        if (strcmp(candidate, source->entry) == 0)
            return ws_text_append(symbol, candidate, strlen(candidate));
        if (mangles(candidate, source->entry) && strcmp(candidate, match) != 0) {
            match = candidate;
            matches++;
        }
    }

    /* A fatbin lists nothing here, and neither does a broken file. Loading judges those. */
    if (kernels->count && matches != 1)
        return fail_to_choose(source, kernels, matches > 1);
    return ws_text_append(symbol, match, strlen(match));
}

ws_status ws_nvrtc_inspect(const ws_kernel_source *source, ws_text *symbol)
{
    ws_text kernels = {0};
    if (source->language == WS_LANGUAGE_PTX)
        list_ptx(source->code, &kernels);
    else if (source->language == WS_LANGUAGE_CUBIN)
        list_cubin(source->code, source->code_size, &kernels);
    else
        return WS_UNSUPPORTED;

    ws_status status = kernels.status == WS_OK ? choose(source, &kernels, symbol) : kernels.status;
    ws_text_free(&kernels);
    return status;
}
