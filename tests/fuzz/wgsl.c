/* The WGSL compiler's own steps, which read only text that naga has accepted. Some text makes naga
 * panic or never finish, so that first question is put to another process. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "backend/webgpu/wgsl/compiler.h"
#include "fuzz.h"

void __lsan_disable(void);

enum { MOST_BYTES = 1 << 16, PATIENCE_SECONDS = 20, ENTRY_BYTES = 64 };

static wgsl_compiler state;
static char entry[ENTRY_BYTES];
static int judge = -1;

static void open_gpu(void)
{
    const ws_wgpu_adapter *adapters;
    uint32_t count;
    fuzz_ok(ws_wgpu_load(FUZZ_WGPU_LIBRARY));
    fuzz_ok(ws_wgpu_find_adapters(&adapters, &count));
    fuzz_check(count > 0);
    fuzz_ok(ws_wgpu_open(&adapters[count - 1], &state.gpu));
}

static _Noreturn void answer_questions(int channel)
{
    static char text[MOST_BYTES];
    open_gpu();
    close(STDERR_FILENO);
    signal(SIGALRM, SIG_DFL);
    signal(SIGABRT, SIG_DFL);
    signal(SIGSEGV, SIG_DFL);
    while (read(channel, text, sizeof text) > 0) {
        alarm(PATIENCE_SECONDS);
        bool is_valid = wgsl_validate(&state, "", text) == WS_OK;
        alarm(0);
        fuzz_check(write(channel, &is_valid, 1) == 1);
    }
    _exit(EXIT_SUCCESS);
}

/* Each time that the judge is killed, the answer is no, and another takes its place. */
static _Noreturn void keep_a_judge(int channel)
{
    int outcome;
    do {
        if (fork() == 0)
            answer_questions(channel);
    } while (wait(&outcome) > 0 && WIFSIGNALED(outcome) && write(channel, "", 1) == 1);
    _exit(EXIT_SUCCESS);
}

static void start(void)
{
    int ends[2];
    fuzz_check(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends) == 0);
    bool is_child = fork() == 0;
    close(ends[is_child]);
    if (is_child)
        keep_a_judge(ends[0]);
    judge = ends[1];

    /* The compiler is a short program, and leaves what it makes on the GPU for the system. */
    __lsan_disable();
    open_gpu();
}

static bool is_accepted(const char *text)
{
    bool is_valid;
    fuzz_check(write(judge, text, strlen(text) + 1) > 0 && read(judge, &is_valid, 1) == 1);
    return is_valid;
}

static void find_entry(const wgsl_tokens *tokens)
{
    const wgsl_token *at = tokens->items + 1;
    while (at->kind && !wgsl_is(at, "compute"))
        at++;
    while (at->kind && !wgsl_is(at - 1, "fn"))
        at++;
    snprintf(entry, sizeof entry, "%.*s", WGSL_TEXT(at));
}

static void forget_module(void)
{
    for (size_t index = 0; index < state.types.count; index++) {
        ws_array_free(&state.types.items[index]->members);
        ws_free(state.types.items[index]);
    }
    ws_array_free(&state.types);
    ws_array_free(&state.fields);
    ws_map_free(&state.values);
    wgsl_module_free(&state.module);
    ws_text_free(&state.text);
    ws_text_free(&state.draft);
    state = (wgsl_compiler){.gpu = {.adapter = state.gpu.adapter,
                                    .device = state.gpu.device,
                                    .queue = state.gpu.queue}};
}

/* The library accepts the image, and naga the text. */
static void check_result(void)
{
    ws_text image = {0};
    state.image.version = WS_WGSL_IMAGE_VERSION;
    ws_text_append(&image, &state.image, sizeof state.image);
    ws_text_append(&image, state.fields.items, state.image.field_count * sizeof(ws_scalar_field));
    fuzz_ok(ws_text_append(&image, state.draft.items, state.draft.count + 1));
    fuzz_check(ws_wgpu_image_text(&image));
    fuzz_check(is_accepted(state.draft.items));
    ws_text_free(&image);
}

void fuzz_wgsl(char *data, size_t size)
{
    if (judge < 0)
        start();
    if (!fuzz_accepts(wgsl_check_encoding("shader", data, size)))
        return;

    wgsl_tokens tokens = {0};
    fuzz_ok(wgsl_tokenize(data, &tokens));
    find_entry(&tokens);
    ws_array_free(&tokens);
    if (!is_accepted(data))
        return;

    char *defines[] = {strstr(data, "override SET") ? "SET=1" : NULL, NULL};
    fuzz_ok(ws_text_append(&state.draft, data, size));
    state.name = "shader";
    state.entry = entry;
    if (fuzz_accepts(wgsl_run_steps(&state, defines)))
        check_result();
    forget_module();
}

/* Tokens that are likely to be as valid as this one. */
static const char *likeness_of(const wgsl_token *token, uint64_t *seed)
{
    static const char *const families[] = {
        "+ - * / % % % & | ^ << >> < > == &&", "let var const override",
        "i32 u32 f32 f16 bool vec2i vec3u vec4f mat2x2f array<i32,2> atomic<u32> vec3<i32>",
        "private workgroup storage uniform function",
        "0 1 2 3u -1 1i 0x10 64 65536 4294967295u 1.5 1e3f 2h (1+1) i32(1) -(2) vec2(1,2).x"};
    for (size_t index = 0; index < WS_COUNT_OF(families); index++) {
        const char *family = families[index];
        if (!wgsl_is_any(token, family) && (token->kind != WGSL_NUMBER || *family != '0'))
            continue;
        const char *word = family + fuzz_draw(seed, strlen(family));
        while (word > family && word[-1] != ' ')
            word--;
        return word;
    }
    return NULL;
}

static void write_change(const wgsl_token *at, const wgsl_token *other, uint64_t *seed,
                         ws_text *text)
{
    static const char *const wrappings[][2] = {{"(", ")"},     {"(", " % 3)"},   {"-", ""},
                                               {"/**/", "\n"}, {"*&", ""},       {"(7 % ", ")"},
                                               {"", ","},      {"array<", ",2>"}};
    const char *like = likeness_of(at, seed);
    const char *const *around = wrappings[fuzz_draw(seed, WS_COUNT_OF(wrappings))];
    if (like && fuzz_draw(seed, 4))
        ws_text_print(text, "%.*s", (int)strcspn(like, " "), like);
    else if (wgsl_is_any(at, "; {") && other->kind && wgsl_seek(other + 1, ";")->kind)
        ws_text_print(text, "%.*s%.*s", WGSL_TEXT(at),
                      WGSL_SPAN(other + 1, wgsl_seek(other + 1, ";") + 1));
    else if (at->kind == other->kind && fuzz_draw(seed, 2))
        ws_text_print(text, "%.*s", WGSL_TEXT(other));
    else
        ws_text_print(text, "%s%.*s%s", around[0], WGSL_TEXT(at), around[1]);
}

size_t fuzz_mutate_wgsl(uint8_t *data, size_t size, size_t capacity, uint64_t seed)
{
    if (fuzz_draw(&seed, 4) == 0)
        return LLVMFuzzerMutate(data, size, capacity);

    ws_text source = {0}, changed = {0};
    wgsl_tokens tokens = {0};
    fuzz_ok(ws_text_append(&source, data, size));
    fuzz_ok(wgsl_tokenize(source.items, &tokens));
    const wgsl_token *at = tokens.items + fuzz_draw(&seed, tokens.count);
    const wgsl_token *other = tokens.items + fuzz_draw(&seed, tokens.count);
    while (wgsl_is_any(at, "; {") && other->kind && !wgsl_is_any(other, "; {"))
        other++;

    ws_text_append(&changed, source.items, (size_t)(at->text - source.items));
    write_change(at, other, &seed, &changed);
    fuzz_ok(ws_text_print(&changed, "%s", at->text + at->length));
    size = WS_MIN(changed.count, capacity);
    memcpy(data, changed.items, size);
    ws_array_free(&tokens);
    ws_text_free(&changed);
    ws_text_free(&source);
    return size;
}
