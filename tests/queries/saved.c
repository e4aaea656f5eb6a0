/* Saved circuits, and content keys. */
#include <endian.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "circuit/formula.h"
#include "queries.h"

/* Its roots are (x1 and x2) or (not x1 and not x3); not x1 and not x3; and true. */
static const char sample_path[] = "tests/queries/version_1.wsc";
static const char first_root[] = "nnf 7 6 4\nL 1\nL 2\nA 2 0 1\nL -1\nL -3\nA 2 3 4\nO 1 2 2 5\n";

/* Places in the sample, in words. */
enum { VERSION = 2, FLAGS, VARIABLES, GATES, EDGES, ROOTS, GATE = 12, CHILD = 15, ROOT = 21 };
enum { SAMPLE_BYTES = 112 };
#define SAMPLE_KEY UINT64_C(0xc293ed74f4964de1)

static ws_circuit *build_sample(void)
{
    ws_builder *b;
    ws_circuit *circuit;
    assert_ok(ws_builder_create(&b));
    ws_gate no =
        ws_builder_and(b, (ws_gate[]){ws_builder_literal(b, -1), ws_builder_literal(b, -3)}, 2);
    ws_gate yes =
        ws_builder_and(b, (ws_gate[]){ws_builder_literal(b, 1), ws_builder_literal(b, 2)}, 2);
    ws_gate roots[] = {ws_builder_or(b, (ws_gate[]){yes, no}, 2), no, ws_builder_constant(b, true)};
    ws_circuit_options options = {.struct_size = sizeof options, .variables = 4};
    assert_ok(ws_builder_finish(b, roots, 3, &options, &circuit));
    ws_builder_release(b);
    return circuit;
}

static void read_sample(uint8_t bytes[SAMPLE_BYTES])
{
    size_t size;
    char *content = test_file_content(sample_path, &size);
    assert_int_equal(size, SAMPLE_BYTES);
    memcpy(bytes, content, size);
    free(content);
}

static ws_circuit *reload(const ws_circuit *circuit, const ws_circuit_options *options)
{
    size_t size;
    ws_circuit *copy;
    assert_ok(ws_circuit_serialize(circuit, NULL, 0, &size));
    void *bytes = malloc(size);
    assert_ok(ws_circuit_serialize(circuit, bytes, size, &size));
    assert_ok(ws_circuit_parse(bytes, size, options, &copy));
    free(bytes);
    return copy;
}

TEST(version_1_still_opens_and_keeps_its_key)
{
    ws_circuit *loaded;
    assert_ok(ws_circuit_load(sample_path, NULL, &loaded));
    ws_circuit_info info = info_of(loaded);
    assert_true(info.variables == 4 && !info.variables_guessed && info.roots == 3);
    assert_true(info.gates == 3 && info.edges == 6 && info.depth == 2);
    assert_true(info.source_nodes == 13 && info.source_edges == 6 && info.source_levels == 3 &&
                info.source_root == 12);
    assert_int_equal(take_key(loaded), SAMPLE_KEY);
    assert_int_equal(take_key(build_sample()), SAMPLE_KEY);
}

TEST(saving_replaces_the_file_through_its_link)
{
    char path[TEST_PATH_BYTES], link[TEST_PATH_BYTES];
    test_scratch_path(path, "saved.wsc");
    test_scratch_path(link, "link.wsc");
    test_write_file(path, "old", 3);
    assert_int_equal(chmod(path, 0600) | symlink(path, link), 0);

    ws_circuit *circuit = build_sample();
    assert_ok(ws_circuit_save(circuit, link));
    size_t size;
    uint8_t sample[SAMPLE_BYTES];
    char *written = test_file_content(path, &size);
    read_sample(sample);
    assert_int_equal(size, SAMPLE_BYTES);
    assert_memory_equal(written, sample, size);
    free(written);

    struct stat facts;
    assert_true(stat(path, &facts) == 0 && (facts.st_mode & 0777) == 0600);
    test_scratch_path(path, "absent/saved.wsc");
    assert_fails(ws_circuit_save(circuit, path), WS_NOT_FOUND, "absent/saved.wsc");
    assert_fails(ws_circuit_serialize(circuit, sample, 111, &size), WS_INVALID, "112 bytes");
    ws_circuit_release(circuit);
}

TEST(random_circuits_come_back_the_same)
{
    static formula made;
    for (uint64_t seed = 1, round = 0; round < 100; round++) {
        random_formula(&seed, 1 + round % MOST_VARIABLES, 1 + round % MOST_ROOTS, &made);
        ws_circuit *copy = reload(made.circuit, NULL);
        assert_int_equal(info_of(copy).roots, made.root_count);
        assert_int_equal(info_of(copy).edges, info_of(made.circuit).edges);
        assert_int_equal(take_key(copy), take_key(made.circuit));
    }
}

TEST(options_apply_as_to_the_first_input)
{
    ws_circuit *guessed = parse_text("o 1 0\nt 2 0\n1 2 1 0\n1 2 -1 3 0\n", 0);
    ws_circuit *stated = parse_text(first_root, 0);
    ws_circuit_options least = {.struct_size = sizeof least, .min_variables = 9};
    ws_circuit_options exact = {.struct_size = sizeof exact, .variables = 9};
    ws_circuit *copies[] = {reload(guessed, NULL), reload(guessed, &least), reload(stated, &least),
                            reload(stated, &exact)};
    const uint32_t wanted[] = {3, 9, 4, 9};
    for (size_t at = 0; at < COUNT_OF(copies); at++) {
        assert_int_equal(info_of(copies[at]).variables, wanted[at]);
        assert_int_equal(info_of(copies[at]).variables_guessed, at < 2);
        ws_circuit_release(copies[at]);
    }
    ws_circuit_release(guessed);
    ws_circuit_release(stated);

    exact.variables = 2;
    assert_fails(ws_circuit_load(sample_path, &exact, &stated), WS_BAD_INPUT,
                 "node 11: literal -3 is outside the 2");
}

TEST(a_compressed_file_opens)
{
    char path[TEST_PATH_BYTES];
    uint8_t sample[SAMPLE_BYTES];
    read_sample(sample);
    test_scratch_path(path, "saved.gz");
    gzFile file = gzopen(path, "wb");
    assert_int_equal(gzwrite(file, sample, sizeof sample), sizeof sample);
    assert_int_equal(gzclose(file), Z_OK);

    ws_circuit *circuit;
    assert_ok(ws_circuit_load(path, NULL, &circuit));
    assert_int_equal(take_key(circuit), SAMPLE_KEY);
}

TEST(every_cut_and_every_flipped_bit_is_refused)
{
    ws_circuit *circuit;
    uint8_t bytes[SAMPLE_BYTES + 1] = {0};
    read_sample(bytes);
    for (size_t size = 1; size < SAMPLE_BYTES; size++)
        assert_fails(ws_circuit_parse(bytes, size, NULL, &circuit), WS_BAD_INPUT, "cut short");
    assert_fails(ws_circuit_parse(bytes, sizeof bytes, NULL, &circuit), WS_BAD_INPUT,
                 "more follows");

    for (size_t bit = 0; bit < 8 * SAMPLE_BYTES; bit++) {
        bytes[bit / 8] ^= 1 << bit % 8;
        assert_int_not_equal(ws_circuit_parse(bytes, SAMPLE_BYTES, NULL, &circuit), WS_OK);
        bytes[bit / 8] ^= 1 << bit % 8;
    }
    memmove(bytes + 4, bytes + 5, SAMPLE_BYTES - 4);
    assert_fails(ws_circuit_parse(bytes, SAMPLE_BYTES - 1, NULL, &circuit), WS_BAD_INPUT,
                 "line endings");
}

TEST(a_right_checksum_excuses_no_check)
{
    static const struct {
        uint32_t place, word;
        ws_status status;
        const char *message;
    } edits[] = {
        {VERSION, 2, WS_UNSUPPORTED, "saved in version 2 of the format"},
        {VERSION, 0, WS_BAD_INPUT, "version 0"},
        {FLAGS, 2, WS_BAD_INPUT, "flags 0x2"},
        {ROOTS, 0, WS_BAD_INPUT, "0 roots"},
        {VARIABLES, UINT32_MAX, WS_OVER_LIMIT, "4294967295 variables"},
        {GATES, UINT32_MAX, WS_OVER_LIMIT, "4294967295 gates"},
        {EDGES, WS_MAX_EDGES, WS_BAD_INPUT, "cut short: it has 112 of"},
        {GATE, UINT32_MAX, WS_BAD_INPUT, "node 10 has 2147483647 children"},
        {GATE + 2, 2, WS_BAD_INPUT, "1 of the 6 edges belong to no gate"},
        {CHILD, 10, WS_BAD_INPUT, "node 10 is used where only the nodes below 10"},
        {CHILD, 5, WS_BAD_INPUT, "node 10: not decomposable"},
        {ROOT, 13, WS_BAD_INPUT, "node 13 is used"},
    };
    for (size_t at = 0; at < COUNT_OF(edits); at++) {
        ws_circuit *circuit;
        uint8_t bytes[SAMPLE_BYTES];
        read_sample(bytes);
        memcpy(bytes + 4 * edits[at].place, &(uint32_t){htole32(edits[at].word)}, 4);
        ws_key checksum = ws_key_of(bytes, sizeof bytes - sizeof checksum);
        memcpy(bytes + sizeof bytes - sizeof checksum, &checksum, sizeof checksum);
        assert_fails(ws_circuit_parse(bytes, sizeof bytes, NULL, &circuit), edits[at].status,
                     edits[at].message);
    }
}

TEST(a_key_follows_the_circuit_and_not_its_text)
{
    uint64_t key = take_key(parse_text(first_root, 0));
    const char *same = "sdd 5\nL 4 0 1\nL 3 2 2\nL 12 0 -1\nL 1 4 -3\nD 0 1 2 4 3 12 1\n";
    const char *other = "sdd 5\nL 4 0 1\nL 3 2 2\nL 12 0 -1\nL 1 4 3\nD 0 1 2 4 3 12 1\n";
    assert_int_equal(take_key(parse_text(same, 4)), key);
    assert_int_not_equal(take_key(parse_text(same, 5)), key);
    assert_int_not_equal(take_key(parse_text(other, 4)), key);
    assert_int_not_equal(SAMPLE_KEY, key);
    assert_int_not_equal(take_key(parse_text("t 1 0\n", 1)), take_key(parse_text("f 1 0\n", 1)));
}

static uint64_t file_key(const char *path, uint32_t variables, uint32_t least)
{
    uint64_t key;
    ws_circuit_options options = {sizeof options, variables, least, NULL};
    assert_ok(ws_circuit_file_key(path, &options, &key));
    return key;
}

TEST(a_file_key_follows_all_that_changes_the_circuit)
{
    static char text[300000] = "not even a circuit";
    char path[TEST_PATH_BYTES], other[TEST_PATH_BYTES];
    test_scratch_path(path, "keyed.sdd");
    test_scratch_path(other, "copy.sdd");
    test_write_file(path, text, sizeof text);
    test_write_file(other, text, sizeof text);
    uint64_t keys[6] = {file_key(path, 0, 0), file_key(path, 7, 0), file_key(path, 0, 7)};
    assert_int_equal(file_key(other, 0, 0), keys[0]);

    text[sizeof text - 1] = 1;
    test_write_file(other, text, sizeof text);
    keys[3] = file_key(other, 0, 0);
    test_scratch_path(other, "keyed.vtree");
    test_write_file(other, "vtree 1\nL 0 1\n", 14);
    keys[4] = file_key(path, 0, 0);
    test_write_file(other, "vtree 1\nL 0 2\n", 14);
    keys[5] = file_key(path, 0, 0);
    assert_int_equal(file_key(path, 7, 9), keys[1]);
    for (size_t first = 0; first < COUNT_OF(keys); first++)
        for (size_t second = 0; second < first; second++)
            assert_int_not_equal(keys[first], keys[second]);

    test_scratch_path(path, "pipe");
    assert_fails(ws_circuit_file_key(path, NULL, keys), WS_NOT_FOUND, "pipe");
    assert_int_equal(mkfifo(path, 0600), 0);
    assert_fails(ws_circuit_file_key(path, NULL, keys), WS_INVALID, "a pipe or a device");
    assert_fails(ws_circuit_file_key("-", NULL, keys), WS_INVALID, "standard input");
    assert_fails(ws_circuit_file_key("tests", NULL, keys), WS_IO_ERROR, "cannot read tests");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(version_1_still_opens_and_keeps_its_key),
        cmocka_unit_test(saving_replaces_the_file_through_its_link),
        cmocka_unit_test(random_circuits_come_back_the_same),
        cmocka_unit_test(options_apply_as_to_the_first_input),
        cmocka_unit_test(a_compressed_file_opens),
        cmocka_unit_test(every_cut_and_every_flipped_bit_is_refused),
        cmocka_unit_test(a_right_checksum_excuses_no_check),
        cmocka_unit_test(a_key_follows_the_circuit_and_not_its_text),
        cmocka_unit_test(a_file_key_follows_all_that_changes_the_circuit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
