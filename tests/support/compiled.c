#include "support/compiled.h"

#include <pthread.h>

#include "base/file.h"
#include "base/hash.h"
#include "support/faults.h"

enum { MAX_COMPILES = 64 };

typedef struct compiled {
    ws_key key;
    ws_compile_result result;
} compiled;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static compiled known[MAX_COMPILES];
static size_t known_count;

static void add_words(ws_key *key, const char *const *words, size_t count)
{
    ws_key_add(key, &count, sizeof count);
    for (size_t at = 0; at < count; at++)
        ws_key_add(key, words[at], strlen(words[at]) + 1);
}

/* Of the request, and of what the files that `result` included hold now. */
static ws_key key_of(const ws_compile_request *request, const ws_compile_result *result)
{
    const ws_kernel_source *source = request->source;
    ws_key key = ws_key_of(source->code, source->code_size);
    add_words(&key, (const char *[]){source->entry, request->target}, 2);
    add_words(&key, source->defines, source->define_count);
    add_words(&key, source->options, source->option_count);
    for (size_t at = 0; at < source->header_count; at++)
        add_words(&key, (const char *[]){source->headers[at].name, source->headers[at].text}, 2);

    const ws_text *paths = &result->included;
    for (size_t at = 0; at < paths->count; at += strlen(paths->items + at) + 1) {
        ws_text content = {0};
        if (ws_file_read(paths->items + at, &content) == WS_OK)
            ws_key_add(&key, content.items, content.count);
        ws_text_free(&content);
    }
    return key;
}

static ws_status find_or_compile(const ws_compiler *compiler, const ws_compile_request *request,
                                 compiled **found)
{
    for (*found = known; *found < known + known_count; ++*found)
        if (ws_key_equal((*found)->key, key_of(request, &(*found)->result)))
            return WS_OK;
    if (known_count == MAX_COMPILES)
        return ws_fail(WS_OVER_LIMIT, "the test has compiled too many kernels");

    ws_status status = compiler->compile(request, &(*found)->result);
    if (status != WS_OK) {
        ws_compile_result_free(&(*found)->result);
        return status;
    }
    (*found)->key = key_of(request, &(*found)->result);
    known_count++;
    return WS_OK;
}

static ws_status copy(ws_text *target, const ws_text *source)
{
    return source->items ? ws_text_append(target, source->items, source->count) : WS_OK;
}

ws_status compile_once(const ws_compiler *compiler, const ws_compile_request *request,
                       ws_compile_result *result)
{
    compiled *found;
    faults_pause();
    pthread_mutex_lock(&lock);
    ws_status status = find_or_compile(compiler, request, &found);
    pthread_mutex_unlock(&lock);
    faults_resume();
    WS_TRY(status);

    result->lists_included = found->result.lists_included;
    WS_TRY(copy(&result->image, &found->result.image));
    WS_TRY(copy(&result->symbol, &found->result.symbol));
    WS_TRY(copy(&result->included, &found->result.included));
    return copy(&result->own_included, &found->result.own_included);
}
