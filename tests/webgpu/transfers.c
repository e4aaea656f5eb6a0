/* Copies and fills of any bytes, against the same work on the host. */
#include "webgpu/fixture.h"

typedef struct mirror {
    ws_buffer *buffer;
    unsigned char *host; /* What the buffer should hold. */
    size_t size;
} mirror;

static unsigned char *new_bytes(size_t size, uint64_t seed)
{
    size_t words = size / sizeof seed + 1;
    uint64_t *bytes = ws_buffer_host(new_pinned_ints(2 * words));
    for (size_t index = 0; index < words; index++)
        bytes[index] = test_random(&seed);
    return (unsigned char *)bytes;
}

static mirror new_mirror(size_t size, uint64_t seed)
{
    mirror made = {.host = new_bytes(size, seed), .size = size};
    ws_buffer_options options = {.struct_size = sizeof options, .contents = made.host};
    assert_ok(ws_buffer_create(suite.device, size, &options, &made.buffer));
    own_buffer(made.buffer);
    return made;
}

static void check_bytes(const unsigned char *got, const unsigned char *wanted, size_t size)
{
    if (memcmp(got, wanted, size) == 0)
        return;
    size_t at = 0;
    while (got[at] == wanted[at])
        at++;
    test_fail(__FILE__, __LINE__, "byte %zu of %zu is %d, not %d", at, size, got[at], wanted[at]);
}

static void check_mirror(const mirror *checked, unsigned char *room)
{
    assert_ok(ws_stream_download(suite.stream, checked->buffer, 0, room, checked->size));
    assert_ok(ws_stream_synchronize(suite.stream));
    check_bytes(room, checked->host, checked->size);
}

static void copy(mirror *target, size_t to, const mirror *source, size_t from, size_t size)
{
    assert_ok(ws_stream_copy(suite.stream, target->buffer, to, source->buffer, from, size));
    memcpy(target->host + to, source->host + from, size);
}

static void fill(mirror *target, size_t offset, size_t size, const void *pattern, size_t period)
{
    assert_ok(ws_stream_fill(suite.stream, target->buffer, offset, size, pattern, period));
    for (size_t done = 0; done < size; done += period)
        memcpy(target->host + offset + done, pattern, period);
}

static void upload(mirror *target, size_t offset, const void *source, size_t size)
{
    assert_ok(ws_stream_upload(suite.stream, target->buffer, offset, source, size));
    memcpy(target->host + offset, source, size);
}

/* Each case has a slot of its own, so that a stray byte is not covered by the next case. */
enum { SLOT = 32, PHASES = 8, LONGEST = 13, CASES = PHASES * PHASES * LONGEST };

TEST(copies_start_and_end_at_any_byte)
{
    mirror source = new_mirror(CASES * SLOT + 1, 1);
    mirror target = new_mirror(CASES * SLOT * 2 + 3, 2);
    for (size_t at = 0; at < CASES; at++) {
        size_t to = at * SLOT + at % PHASES;
        size_t from = at * SLOT + at / PHASES % PHASES;
        size_t size = 1 + at / PHASES / PHASES;
        copy(&target, to, &source, from, size);
        copy(&target, CASES * SLOT + to, &target, from, size);
    }
    copy(&target, target.size - 5, &source, source.size - 5, 5);
    copy(&target, 3, &target, 0, 2);
    copy(&target, 9, &target, 11, 2);
    check_mirror(&target, new_bytes(target.size, 3));
}

TEST(fills_start_and_end_at_any_byte)
{
    static const unsigned char patterns[][8] = {{1, 2, 3, 4, 5, 6, 7, 8}, {0}};
    mirror target = new_mirror(CASES * SLOT, 4);
    size_t slot = 0;
    for (size_t kind = 0; kind < COUNT_OF(patterns); kind++)
        for (size_t period = 1; period <= sizeof *patterns; period *= 2)
            for (size_t phase = 0; phase <= PHASES; phase += period)
                for (size_t size = period; size <= 16; size += period)
                    fill(&target, slot++ * SLOT + phase, size, patterns[kind], period);
    check_mirror(&target, new_bytes(target.size, 5));
}

TEST(uploads_and_downloads_start_and_end_at_any_byte)
{
    const size_t size = (size_t)PHASES * LONGEST * SLOT;
    mirror target = new_mirror(size, 6);
    unsigned char *source = new_bytes(size, 7);
    unsigned char *got = new_bytes(size, 8);
    unsigned char *wanted = new_bytes(size, 8);
    for (size_t at = 0; at < size / SLOT; at++) {
        size_t offset = at * SLOT + at % PHASES;
        size_t length = 1 + at / PHASES;
        upload(&target, offset, source + at, length);
        assert_ok(ws_stream_download(suite.stream, target.buffer, offset, got + at * SLOT, length));
        memcpy(wanted + at * SLOT, source + at, length);
    }
    check_mirror(&target, new_bytes(size, 9));
    check_bytes(got, wanted, size);
}

TEST(large_transfers_are_cut_into_pieces)
{
    const size_t size = (33 << 20) + 6;
    mirror first = new_mirror(size + 9, 10);
    mirror second = new_mirror(size + 9, 11);
    unsigned char *room = new_bytes(size + 9, 12);

    upload(&first, 3, room, size);
    copy(&second, 1, &first, 6, size);
    fill(&first, 2, size, "ab", 2);
    check_mirror(&first, room);
    check_mirror(&second, room);

    assert_ok(ws_buffer_read(second.buffer, 5, room, size));
    check_bytes(room, second.host + 5, size);
}

TEST(transfers_work_after_a_trim)
{
    mirror target = new_mirror(64, 13);
    unsigned char room[64];
    for (unsigned char round = 0; round < 3; round++) {
        fill(&target, round, 9, &round, 1);
        ws_device_trim(suite.device);
        check_mirror(&target, room);
        ws_device_trim(suite.device);
    }
}

TEST(a_buffer_too_large_leaves_the_device_usable)
{
    for (int bits = 42; bits < 64; bits += 7) {
        ws_buffer *buffer;
        assert_fails(ws_buffer_create(suite.device, (size_t)1 << bits, NULL, &buffer), WS_NO_MEMORY,
                     "cannot allocate");
    }
    assert_writes(new_kernel("constant_value"), 7);
}

TEST(offsets_past_the_largest_binding_are_exact)
{
    const size_t far = suite.info.max_binding_bytes + (1 << 20) + 1;
    ws_buffer *large;
    ws_status status = ws_buffer_create(suite.device, far + 16, NULL, &large);
    if (status == WS_NO_MEMORY)
        test_skip("this device can bind any of its buffers");
    assert_ok(status);

    char text[16] = "";
    assert_ok(ws_stream_upload(suite.stream, own_buffer(large), 1, "0123456789abcde", 15));
    assert_ok(ws_stream_upload(suite.stream, large, far, "ABCDEFGHIJKLMNO", 15));
    assert_ok(ws_stream_copy(suite.stream, large, far + 2, large, 4, 3));
    assert_ok(ws_stream_fill(suite.stream, large, far + 9, 2, "-", 1));
    assert_ok(ws_stream_download(suite.stream, large, far, text, 15));
    assert_ok(ws_stream_synchronize(suite.stream));
    assert_string_equal(text, "AB345FGHI--LMNO");
}

int run_transfer_tests(void)
{
    const struct CMUnitTest tests[] = {
        CASE(copies_start_and_end_at_any_byte),
        CASE(fills_start_and_end_at_any_byte),
        CASE(uploads_and_downloads_start_and_end_at_any_byte),
        CASE(large_transfers_are_cut_into_pieces),
        CASE(transfers_work_after_a_trim),
        CASE(a_buffer_too_large_leaves_the_device_usable),
        CASE(offsets_past_the_largest_binding_are_exact),
    };
    return cmocka_run_group_tests_name("transfers", tests, NULL, NULL);
}
