/* gzip, xz and zstd, whole, joined, cut and damaged. */
#define ZLIB_CONST
#include <lzma.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>
#include <zstd.h>

#include "base/array.h"
#include "base/text.h"
#include "formats.h"

typedef enum method { GZIP, XZ, ZSTD, METHODS } method;

static size_t compress_gzip(const char *text, size_t size, uint8_t *target, size_t room)
{
    z_stream stream = {.next_in = (const Bytef *)text,
                       .avail_in = (uInt)size,
                       .next_out = target,
                       .avail_out = (uInt)room};
    assert_int_equal(deflateInit2(&stream, 6, Z_DEFLATED, MAX_WBITS + 16, 8, Z_DEFAULT_STRATEGY),
                     Z_OK);
    assert_int_equal(deflate(&stream, Z_FINISH), Z_STREAM_END);
    deflateEnd(&stream);
    return room - stream.avail_out;
}

static void append_member(ws_text *file, method way, const char *text, size_t size)
{
    size_t room = size + 1024;
    size_t used = 0;
    assert_ok(ws_array_reserve(file, room));
    uint8_t *target = (uint8_t *)file->items + file->count;

    if (way == GZIP)
        used = compress_gzip(text, size, target, room);
    else if (way == ZSTD)
        used = ZSTD_compress(target, room, text, size, 1);
    else
        assert_int_equal(lzma_easy_buffer_encode(0, LZMA_CHECK_CRC64, NULL, (const uint8_t *)text,
                                                 size, target, &used, room),
                         LZMA_OK);
    assert_true(used <= room);
    file->count += used;
}

TEST(members_may_split_a_line)
{
    for (method way = GZIP; way < METHODS; way++) {
        ws_text file = {0};
        ws_circuit *circuit = NULL;
        append_member(&file, way, sample_c2d, 12);
        append_member(&file, way, "", 0);
        append_member(&file, way, sample_c2d + 12, strlen(sample_c2d) - 12);
        assert_ok(parse(file.items, file.count, &circuit));
        assert_int_equal(take_models(circuit), SAMPLE_MODELS);
        ws_text_free(&file);
    }
}

TEST(file_of_many_chunks_is_told_by_its_content)
{
    ws_text text = {0};
    uint64_t seed = 3;
    while (text.count < 400000)
        assert_ok(ws_text_print(&text, "c %llx\n", (unsigned long long)test_random(&seed)));
    assert_ok(ws_text_print(&text, "%s", sample_d4));

    char path[TEST_PATH_BYTES];
    test_scratch_path(path, "misnamed.sdd.gz");
    for (method way = GZIP; way < METHODS; way++) {
        ws_text file = {0};
        ws_circuit *circuit = NULL;
        append_member(&file, way, text.items, text.count);
        test_write_file(path, file.items, file.count);
        assert_ok(ws_circuit_load(path, NULL, &circuit));
        assert_int_equal(take_models(circuit), SAMPLE_MODELS);
        ws_text_free(&file);
    }
    ws_text_free(&text);
}

TEST(every_cut_is_refused)
{
    for (method way = GZIP; way < METHODS; way++) {
        ws_text file = {0};
        ws_circuit *circuit = NULL;
        append_member(&file, way, sample_sdd, strlen(sample_sdd));
        for (size_t size = 0; size < file.count; size++)
            assert_fails(parse(file.items, size, &circuit), WS_BAD_INPUT,
                         size < 6 ? "in:1: " : "data is cut short");
        ws_text_free(&file);
    }
}

TEST(damage_and_trailing_text_are_refused)
{
    for (method way = GZIP; way < METHODS; way++) {
        ws_text file = {0};
        ws_circuit *circuit = NULL;
        append_member(&file, way, sample_d4, strlen(sample_d4));
        size_t size = file.count;
        assert_ok(ws_text_print(&file, "c some more plain text\n"));
        assert_fails(parse(file.items, file.count, &circuit), WS_BAD_INPUT, "data is damaged");

        /* These two always end in a checked trailer. */
        file.items[size - 5] ^= 1;
        if (way != ZSTD)
            assert_fails(parse(file.items, size, &circuit), WS_BAD_INPUT, "data is damaged");
        ws_text_free(&file);
    }
}

TEST(bomb_is_refused)
{
    enum { MEMBER_BYTES = 1 << 20, MEMBERS = 4096 };
    char *blanks = malloc(MEMBER_BYTES);
    assert_that(blanks, "no memory");
    memset(blanks, ' ', MEMBER_BYTES);

    for (method way = GZIP; way < METHODS; way++) {
        ws_text member = {0};
        ws_text file = {0};
        ws_circuit *circuit = NULL;
        append_member(&member, way, blanks, MEMBER_BYTES);
        for (int i = 0; i < MEMBERS; i++)
            assert_ok(ws_text_append(&file, member.items, member.count));
        assert_fails(parse(file.items, file.count, &circuit), WS_OVER_LIMIT, "data expand to");
        ws_text_free(&member);
        ws_text_free(&file);
    }
    free(blanks);
}

TEST(huge_window_is_refused)
{
    /* A zstd frame header that asks for a window of 1 GiB, then an empty last block. */
    const uint8_t frame[] = {0x28, 0xb5, 0x2f, 0xfd, 0x00, (30 - 10) << 3, 0x01, 0x00, 0x00};
    ws_circuit *circuit = NULL;
    assert_fails(parse(frame, sizeof frame, &circuit), WS_OVER_LIMIT, "needs a window over");
}

int test_compression(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(members_may_split_a_line),
        cmocka_unit_test(file_of_many_chunks_is_told_by_its_content),
        cmocka_unit_test(every_cut_is_refused),
        cmocka_unit_test(damage_and_trailing_text_are_refused),
        cmocka_unit_test(bomb_is_refused),
        cmocka_unit_test(huge_window_is_refused),
    };
    return cmocka_run_group_tests_name("compression", tests, NULL, NULL);
}
