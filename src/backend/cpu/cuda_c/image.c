#include "backend/cpu/cuda_c/image.h"

#include <string.h>

#include "backend/elf_file.h"
#include "base/hash.h"
#include "base/word_list.h"

/* A machine with no compiler takes any release's modules from a cache. tests/stored runs an old
 * one, so a change to the contract that leaves this as it is fails there. */
static const uint64_t contract_version = 1;

ws_status ws_image_seal(ws_text *shared_object)
{
    WS_TRY(ws_text_append(shared_object, &contract_version, sizeof contract_version));
    ws_key digest = ws_key_of(shared_object->items, shared_object->count);
    return ws_text_append(shared_object, &digest, sizeof digest);
}

/* The shim's own variables, and those that C++ keeps to initialise others once. */
static bool is_bookkeeping(const char *name)
{
    return strstr(name, "__warmstart") || strstr(name, "__tls_guard") ||
           ws_starts_with(name, "_ZGV");
}

/* What the translator makes of `extern __shared__` in a function: a reference, set on first use. */
static bool is_guarded_reference(const ws_text *names, const Elf64_Sym *symbol)
{
    static const char guard[] = "_ZGVZ", local[] = "_ZZ";
    const char *name = names->items + symbol->st_name;
    if (symbol->st_size != sizeof(void *) || !ws_starts_with(name, local))
        return false;

    for (const char *other = NULL; (other = ws_next_word(names, other));)
        if (ws_starts_with(other, guard) &&
            strcmp(other + strlen(guard), name + strlen(local)) == 0)
            return true;
    return false;
}

/* The source's variables are exported or have C++ names. The linker's and the C library's are
 * local, with plain names. */
static bool is_from_source(const char *name, const Elf64_Sym *symbol)
{
    if (strcmp(name, "warmstart_kernel") == 0 || ws_starts_with(name, "__odr_asan"))
        return false;
    return ELF64_ST_BIND(symbol->st_info) != STB_LOCAL || ws_starts_with(name, "_Z");
}

static ws_status add_symbol(ws_image_facts *facts, const Elf64_Sym *symbol)
{
    if (symbol->st_name >= facts->names.count || symbol->st_shndx == SHN_UNDEF ||
        is_bookkeeping(facts->names.items + symbol->st_name))
        return WS_OK;

    if (ELF64_ST_TYPE(symbol->st_info) == STT_TLS && !is_guarded_reference(&facts->names, symbol))
        facts->static_shared_bytes += symbol->st_size;
    if (ELF64_ST_TYPE(symbol->st_info) != STT_OBJECT)
        return WS_OK;

    facts->has_own_variables |= is_from_source(facts->names.items + symbol->st_name, symbol);
    ws_image_variable variable = {symbol->st_name, symbol->st_value, symbol->st_size};
    return ws_array_push(&facts->variables, variable);
}

ws_status ws_image_read(const void *image, size_t size, ws_image_facts *facts)
{
    ws_key digest;
    uint64_t version;
    if (size < sizeof version + sizeof digest)
        return ws_fail(WS_BAD_INPUT, "%zu bytes are too few for a module of the CPU back end",
                       size);
    size_t object_bytes = size - sizeof version - sizeof digest;
    const char *seal = (const char *)image + object_bytes;
    memcpy(&version, seal, sizeof version);
    memcpy(&digest, seal + sizeof version, sizeof digest);

    ws_elf file;
    ws_elf_symbols symbols;
    if (!ws_key_equal(digest, ws_key_of(image, object_bytes + sizeof version)) ||
        !ws_elf_open(image, object_bytes, &file) || !ws_elf_find_symbols(&file, &symbols))
        return ws_fail(WS_BAD_INPUT,
                       "these %zu bytes are damaged, or are not a module of the CPU back end",
                       size);

    if (version != contract_version)
        return ws_fail(WS_UNSUPPORTED, "another release of warmstart compiled this CPU module");

    facts->object_bytes = object_bytes;
    WS_TRY(
        ws_text_append(&facts->names, ws_elf_content(&file, symbols.names), symbols.names.sh_size));
    for (size_t index = 0; index < symbols.count; index++) {
        Elf64_Sym symbol = ws_elf_symbol(&symbols, index);
        WS_TRY(add_symbol(facts, &symbol));
    }
    return WS_OK;
}

void ws_image_facts_free(ws_image_facts *facts)
{
    ws_array_free(&facts->variables);
    ws_text_free(&facts->names);
}
