#include "kernel/record.h"

#include <string.h>

#include "base/clock.h"
#include "base/hash.h"
#include "store/store.h"

enum { VERSION = 1, HEAD_BYTES = 176 };

_Static_assert(sizeof(ws_record_head) == HEAD_BYTES, "no padding, and the image is aligned to 16");

static const char magic[8] = {'w', 'a', 'r', 'm', 'c', 'o', 'd', 'e'};

static bool parse(ws_record *record)
{
    const ws_record_head *head = record->head;
    if (record->size < HEAD_BYTES || memcmp(head->magic, magic, sizeof magic) != 0 ||
        head->version != VERSION || head->image_size > record->size ||
        head->dependencies_size > record->size ||
        HEAD_BYTES + head->image_size + 1 + head->symbol_size + 1 + head->dependencies_size !=
            record->size)
        return false;

    record->image = head + 1;
    record->symbol = (const char *)record->image + head->image_size + 1;
    record->dependencies = record->symbol + head->symbol_size + 1;
    return !record->symbol[-1] && !record->dependencies[-1] &&
           ws_dependencies_are_well_formed(record->dependencies, head->dependencies_size);
}

ws_status ws_record_create(ws_record *record, const ws_request *request,
                           const ws_record_contents *contents)
{
    ws_record_head head = {
        .version = VERSION,
        .symbol_size = (uint32_t)strlen(contents->symbol),
        .image_size = contents->image_size,
        .dependencies_size = contents->dependencies->count,
        .compile_nanoseconds = contents->compile_nanoseconds,
        .created = ws_store_now(),
        .compiler = contents->compiler,
    };
    memcpy(head.magic, magic, sizeof magic);
    memcpy(head.parts, request->parts, sizeof head.parts);

    ws_text bytes = {0};
    ws_text_append(&bytes, &head, sizeof head);
    ws_text_append(&bytes, contents->image, head.image_size);
    ws_text_append(&bytes, "", 1);
    ws_text_append(&bytes, contents->symbol, head.symbol_size + 1);
    ws_text_append(&bytes, contents->dependencies->items, head.dependencies_size);

    *record = (ws_record){.head = (void *)bytes.items, .size = bytes.count};
    if (bytes.status == WS_OK && !parse(record))
        bytes.status = ws_fail(WS_OVER_LIMIT, "the symbol of %s is too long", request->source.name);
    if (bytes.status != WS_OK)
        ws_record_free(record);
    return bytes.status;
}

ws_status ws_record_read(ws_record *record, ws_store *store, ws_key key)
{
    void *data;
    *record = (ws_record){.is_from_store = true};
    WS_TRY(ws_store_get(store, key, &data, &record->size));
    record->head = data;
    if (parse(record))
        return WS_OK;

    ws_record_free(record);
    return ws_fail(WS_BAD_INPUT, "an entry in %s is not a kernel's", ws_store_path(store));
}

void ws_record_free(ws_record *record)
{
    if (record->is_from_store)
        ws_store_free((void *)record->head);
    else
        ws_free((void *)record->head);
    *record = (ws_record){0};
}

size_t ws_record_compare(const ws_record *record, const ws_request *request, ws_reason *reason)
{
    static const struct {
        ws_miss kind;
        const char *text;
    } changes[WS_PART_COUNT] = {
        [WS_PART_NAMES] = {WS_MISS_NEW, "not cached yet"},
        [WS_PART_CODE] = {WS_MISS_SOURCE, "the source changed"},
        [WS_PART_MEMORY_HEADERS] = {WS_MISS_HEADER, "an in-memory header changed"},
        [WS_PART_DEFINES] = {WS_MISS_OPTIONS, "the defines changed"},
        [WS_PART_OPTIONS] = {WS_MISS_OPTIONS, "the options changed"},
        [WS_PART_INCLUDE_DIRS] = {WS_MISS_OPTIONS, "the include folders changed"},
        [WS_PART_TARGET] = {WS_MISS_TARGET, "cached only for another target"},
    };
    size_t differences = 0;
    for (size_t part = 0; part < WS_PART_COUNT; part++)
        if (!ws_key_equal(record->head->parts[part], request->parts[part]) && !differences++)
            ws_reason_set(reason, changes[part].kind, "%s", changes[part].text);
    return differences;
}
