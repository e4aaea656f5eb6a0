#include "kernel/language.h"

#include <string.h>
#include <strings.h>

#include "base/memory.h"

static const ws_language_facts languages[] = {
    [WS_LANGUAGE_CUDA] = {"CUDA C", ".cu", "cuda or cpu", .is_text = true, .has_includes = true},
    [WS_LANGUAGE_PTX] = {"PTX", ".ptx", "cuda", .is_text = true, .is_compiled = true},
    [WS_LANGUAGE_CUBIN] = {"a cubin or a fatbin", ".cubin", "cuda", .is_compiled = true},
    [WS_LANGUAGE_SPIRV] = {"SPIR-V", ".spv", "vulkan", .is_text = false},
    [WS_LANGUAGE_WGSL] = {"WGSL", ".wgsl", "webgpu", .is_text = true},
    [WS_LANGUAGE_METAL] = {"Metal", ".metal", "metal", .is_text = true, .has_includes = true},
    [WS_LANGUAGE_METALLIB] = {"a Metal library", ".metallib", "metal", .is_text = false},
};

const ws_language_facts *ws_language_facts_of(ws_language language)
{
    return language > 0 && (size_t)language < WS_COUNT_OF(languages) ? &languages[language] : NULL;
}

ws_language ws_language_of_path(const char *path)
{
    const char *ending = path ? strrchr(path, '.') : NULL;
    if (!ending)
        return WS_LANGUAGE_AUTO;
    for (size_t language = WS_LANGUAGE_CUDA; language < WS_COUNT_OF(languages); language++)
        if (strcasecmp(ending, languages[language].ending) == 0)
            return (ws_language)language;
    return strcasecmp(ending, ".fatbin") == 0 ? WS_LANGUAGE_CUBIN : WS_LANGUAGE_AUTO;
}

/* PTX starts with its version, after any comments. */
static bool is_ptx(const char *at, const char *end)
{
    while (at && end - at > 1) {
        if (at[0] == '/' && at[1] == '/') {
            at = memchr(at, '\n', (size_t)(end - at));
        } else if (at[0] == '/' && at[1] == '*') {
            at = memmem(at + 2, (size_t)(end - at - 2), "*/", 2);
            at = at ? at + 2 : NULL;
        } else if (*at && strchr(" \t\r\n", *at)) {
            at++;
        } else {
            return (size_t)(end - at) > strlen(".version") &&
                   memcmp(at, ".version", strlen(".version")) == 0;
        }
    }
    return false;
}

ws_language ws_language_of_code(const void *code, size_t size)
{
    static const struct {
        unsigned char start[4];
        ws_language language;
    } binaries[] = {
        {{0x7f, 'E', 'L', 'F'}, WS_LANGUAGE_CUBIN},
        {{0x50, 0xed, 0x55, 0xba}, WS_LANGUAGE_CUBIN},
        {{0x03, 0x02, 0x23, 0x07}, WS_LANGUAGE_SPIRV},
        {{'M', 'T', 'L', 'B'}, WS_LANGUAGE_METALLIB},
    };
    if (!code)
        return WS_LANGUAGE_AUTO;

    for (size_t at = 0; at < WS_COUNT_OF(binaries); at++)
        if (size >= sizeof binaries->start &&
            memcmp(code, binaries[at].start, sizeof binaries->start) == 0)
            return binaries[at].language;
    return is_ptx(code, (const char *)code + size) ? WS_LANGUAGE_PTX : WS_LANGUAGE_AUTO;
}
