/* A store's entry, and what entries hold: kernel records, lowered circuits and WGSL images. The
 * input is first the whole file, with its checksum put right, and then the data of a sound one. */
#include <stdio.h>

#include "base/file.h"
#include "base/hash.h"
#include "circuit/lowering/stored.h"
#include "fuzz.h"
#include "kernel/record.h"
#include "store/store.h"

#ifdef WS_HAVE_WEBGPU
#include "backend/webgpu/image.h"
#endif

/* Where an entry's header has its fields. */
enum { LABEL_SIZE_AT = 12, DATA_SIZE_AT = 16, CHECKSUM_AT = 48, DATA_AT = 64 };
enum { MOST_SLOTS = 1 << 16 };

static const ws_key key = {{1}};
static ws_store *store;

static void seal(char *file, size_t size)
{
    uint32_t label_size;
    uint64_t data_size;
    memcpy(&label_size, file + LABEL_SIZE_AT, sizeof label_size);
    memcpy(&data_size, file + DATA_SIZE_AT, sizeof data_size);
    if (data_size > size - DATA_AT || label_size > size - DATA_AT - data_size)
        return;

    ws_key checksum = ws_key_of(file, CHECKSUM_AT);
    ws_key_add(&checksum, file + DATA_AT, data_size);
    ws_key_add(&checksum, file + DATA_AT + data_size, label_size);
    memcpy(file + CHECKSUM_AT, &checksum, sizeof checksum);
}

static bool check_label(void *context, const ws_store_entry *entry)
{
    (void)context;
    fuzz_check(strlen(entry->label) < WS_STORE_LABEL_BYTES);
    return true;
}

static void read_as_file(char *file, size_t size)
{
    char path[PATH_MAX];
    if (size >= DATA_AT && size % 8)
        seal(file, size);
    ws_store_key_path(store, key, ".blob", path);
    fuzz_write_file(path, file, size);

    void *data;
    size_t data_size;
    bool is_hit = fuzz_accepts(ws_store_get(store, key, &data, &data_size));
    fuzz_check(!is_hit || (data_size <= size && memcmp(data, file + DATA_AT, data_size) == 0));
    ws_store_free(data);
    fuzz_ok(ws_store_list(store, key.bytes, 1, check_label, NULL));
    fuzz_check(fuzz_accepts(ws_store_check_entry(store, key)) == is_hit);

    /* The running total is read by the next write. */
    ws_store_file_path(store, "usage", path);
    if (size < DATA_AT)
        fuzz_write_file(path, file, size);
}

static void read_record(void)
{
    ws_record record;
    if (!fuzz_accepts(ws_record_read(&record, store, key)))
        return;

    ws_reason reason = {0};
    fuzz_check(strlen(record.symbol) <= record.head->symbol_size);
    fuzz_check(!ws_record_compare(&record, &(ws_request){0}, &reason) == !*reason.text);
    if (ws_dependencies_have_content(record.dependencies, record.head->dependencies_size, key))
        fuzz_check(memmem(record.head, record.size, &key, sizeof key));
    ws_record_free(&record);
}

static void read_program(void)
{
    ws_program program;
    ws_program_note note;
    if (!ws_program_fetch(store, key, &program, &note))
        return;

    /* A plan chooses its format and its executor by these. */
    fuzz_check(program.roundings >= 0 && program.root_roundings >= 0);
    fuzz_check(program.used_variables <= program.variables);
    fuzz_check(program.term_count <= (uint64_t)WS_MAX_TERMS * program.instruction_count);
    for (uint32_t root = 0; root < program.root_count; root++)
        fuzz_check(program.root_slots[root] < program.slot_count);
    if (program.slot_count <= MOST_SLOTS)
        ws_free(fuzz_run_program(&program));
    ws_program_free(&program);
}

#define is_truth(value) (*(const unsigned char *)(value) <= 1)

static void read_wgsl_image(const char *data, size_t size)
{
#ifdef WS_HAVE_WEBGPU
    ws_text image = {0};
    fuzz_ok(ws_text_append(&image, data, size));
    const ws_wgsl_image *head = (const void *)image.items;
    const char *text = ws_wgpu_image_text(&image);
    fuzz_check(!text || strlen(text) < size);

    for (uint32_t index = 0; text && index < head->binding_count; index++) {
        const ws_wgsl_binding *binding = &head->bindings[index];
        fuzz_check(strlen(binding->name) <= WS_WGSL_NAME_BYTES);
        fuzz_check(is_truth(&binding->is_read_only) && is_truth(&binding->is_written) &&
                   is_truth(&binding->is_uniform));
    }
    const ws_scalar_field *fields = (const void *)(head + 1);
    for (uint32_t index = 0; text && index < head->field_count; index++) {
        fuzz_check((uint64_t)fields[index].offset + fields[index].size <= head->scalar_bytes);
        fuzz_check(is_truth(&fields[index].is_float));
    }
    ws_text_free(&image);
#else
    (void)data, (void)size;
#endif
}

void fuzz_entry(char *data, size_t size)
{
    fuzz_ok(ws_store_put(store, key, "label", data, size));
    read_record();
    read_program();
    read_wgsl_image(data, size);
    read_as_file(data, size);
    fuzz_ok(ws_store_remove(store, key));
}

static void seed_program(ws_lowering how, size_t root_count)
{
    ws_builder *builder;
    fuzz_ok(ws_builder_create(&builder));
    ws_gate both[] = {ws_builder_literal(builder, -1), ws_builder_literal(builder, 2)};
    ws_gate either[] = {ws_builder_literal(builder, 1), ws_builder_and(builder, both, 2)};
    ws_gate roots[] = {ws_builder_or(builder, either, 2), either[1]};

    ws_circuit *circuit;
    ws_program program;
    fuzz_ok(ws_builder_finish(builder, roots, root_count, NULL, &circuit));
    fuzz_ok(ws_lower(circuit, how, &program));
    ws_program_keep(store, key, &program, (ws_program_note){0});
    fuzz_add_seed(program.memory,
                  WS_PROGRAM_HEADER_BYTES + ws_program_layout(&program, sizeof(uint32_t)).size);
    ws_program_free(&program);
    ws_circuit_release(circuit);
    ws_builder_release(builder);
}

static void seed_record(void)
{
    ws_text dependencies = {0};
    ws_dependencies_add(&dependencies, WS_SEEN_NOTHING, (ws_key){0}, "first/units.h");
    ws_dependencies_add(&dependencies, WS_SEEN_CONTENT, key, "second/units.h");

    ws_record record;
    ws_record_contents contents = {"image", strlen("image"), "symbol",
                                   .dependencies = &dependencies};
    fuzz_ok(ws_record_create(&record, &(ws_request){0}, &contents));
    fuzz_add_seed(record.head, record.size);
    ws_record_free(&record);
    ws_text_free(&dependencies);
}

static void seed_wgsl_image(void)
{
#ifdef WS_HAVE_WEBGPU
    static const struct {
        ws_wgsl_image head;
        ws_scalar_field fields[2];
        char text[8];
    } image = {{WS_WGSL_IMAGE_VERSION,
                WS_OK,
                {64, 1, 1},
                0,
                16,
                2,
                2,
                .bindings = {{4, true, .name = "x"}, {4, false, true, .name = "y"}}},
               {{0, 4, true}, {4, 4, false}},
               "fn f(){"};
    fuzz_add_seed(&image, sizeof image);
#endif
}

void fuzz_seed_entries(void)
{
    char path[PATH_MAX];
    fuzz_path(path, "store");
    fuzz_ok(ws_store_open(&(ws_store_options){sizeof(ws_store_options), .path = path}, &store));
    seed_program((ws_lowering){0}, 1);
    seed_program((ws_lowering){.gradients = true}, 2);
    seed_record();
    seed_wgsl_image();

    ws_text file = {0};
    fuzz_ok(ws_store_put(store, key, "label", "data", strlen("data")));
    ws_store_key_path(store, key, ".blob", path);
    fuzz_ok(ws_file_read(path, &file));
    fuzz_add_seed(file.items, file.count);
    ws_text_free(&file);
}
