#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "kernel/rig.h"

enum { DATA_BYTES = 1000, ENTRY_BYTES = DATA_BYTES + 64 };

static ws_store *open_store(ws_store_options options)
{
    options.struct_size = sizeof options;
    ws_store *store;
    assert_ok(ws_store_open(&options, &store));
    return store;
}

static ws_key key_of(int number)
{
    return ws_key_of(&number, sizeof number);
}

static ws_status put(ws_store *store, int number)
{
    char data[DATA_BYTES];
    memset(data, number, sizeof data);
    return ws_store_put(store, key_of(number), NULL, data, sizeof data);
}

static ws_status get(ws_store *store, int number)
{
    void *data;
    size_t size;
    ws_status status = ws_store_get(store, key_of(number), &data, &size);
    if (status == WS_OK) {
        assert_int_equal(size, DATA_BYTES);
        assert_int_equal((uintptr_t)data % 64, 0);
        assert_int_equal(((unsigned char *)data)[DATA_BYTES - 1], number % 256);
    }
    ws_store_free(data);
    return status;
}

static void entries_are_replaced_and_removed(void **state)
{
    (void)state;
    ws_store *store = open_store((ws_store_options){.path = "a/b/store"});
    assert_int_equal(get(store, 1), WS_NOT_FOUND);
    assert_ok(ws_store_clear(store, NULL));
    assert_int_equal(access("a", F_OK), -1);

    void *data;
    size_t size = 1;
    assert_ok(ws_store_put(store, key_of(1), "empty", NULL, 0));
    assert_ok(ws_store_get(store, key_of(1), &data, &size));
    assert_int_equal(size, 0);
    ws_store_free(data);

    assert_ok(put(store, 1));
    assert_ok(get(store, 1));
    assert_int_equal(rig_folder_stats("a/b/store").bytes, ENTRY_BYTES);
    assert_ok(ws_store_remove(store, key_of(1)));
    assert_int_equal(ws_store_remove(store, key_of(1)), WS_NOT_FOUND);
    ws_store_release(store);
}

static void any_changed_byte_or_length_is_damage(void **state)
{
    (void)state;
    ws_store *store = open_store((ws_store_options){0});
    assert_ok(ws_store_put(store, key_of(1), "label", "data", 4));
    char path[TEST_PATH_BYTES];
    size_t size, unused;
    void *data;
    rig_find_file(path, "cache", ".blob");
    char *bytes = test_file_content(path, &size);

    for (size_t at = 0; at < size; at++) {
        bytes[at] ^= 1;
        test_write_file(path, bytes, size);
        assert_fails(ws_store_get(store, key_of(1), &data, &unused), WS_BAD_INPUT, "is damaged");
        bytes[at] ^= 1;
        test_write_file(path, bytes, at ? at : size + 1);
        assert_fails(ws_store_get(store, key_of(1), &data, &unused), WS_BAD_INPUT, "is damaged");
    }

    ws_store_stats stats = {.struct_size = sizeof stats};
    assert_ok(put(store, 2));
    assert_ok(ws_store_verify(store, &stats));
    assert_int_equal(stats.damaged_entries, 1);
    assert_int_equal(stats.entries, 1);
    assert_int_equal(get(store, 1), WS_NOT_FOUND);
    free(bytes);
    ws_store_release(store);
}

/* The bytes are those that the first release wrote, for the key 00 01 ... 0f. */
static void the_format_is_frozen(void **state)
{
    (void)state;
    static const char entry[] = "warmblob"
                                "\1\0\0\0"
                                "\5\0\0\0"
                                "\4\0\0\0\0\0\0\0"
                                "\0\0\0\0\0\0\0\0"
                                "\x00\x01\x02\x03\x04\x05\x06\x07\x08\x09\x0a\x0b\x0c\x0d\x0e\x0f"
                                "\xda\x15\x7c\x89\xda\x38\x3d\x5a\x39\x72\x03\xd2\xc7\xd9\x06\x90"
                                "data"
                                "label";
    const char *path = "cache/store-1/00/000102030405060708090a0b0c0d0e0f.blob";
    ws_key key = {{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15}};
    ws_store *store = open_store((ws_store_options){0});
    assert_ok(ws_store_put(store, key, "label", "data", 4));

    size_t size;
    char *written = test_file_content(path, &size);
    assert_int_equal(size, sizeof entry - 1);
    assert_memory_equal(written, entry, size);
    free(written);
    ws_store_release(store);
}

static void the_least_recently_used_go_first(void **state)
{
    (void)state;
    ws_store *store = open_store((ws_store_options){.max_bytes = 3 * ENTRY_BYTES});
    for (int number = 1; number <= 3; number++)
        assert_ok(put(store, number));
    assert_ok(get(store, 1));
    assert_ok(put(store, 4));

    assert_int_equal(get(store, 2), WS_NOT_FOUND);
    assert_ok(get(store, 1));
    assert_ok(get(store, 3));
    assert_ok(get(store, 4));

    static const char large[3 * ENTRY_BYTES];
    assert_fails(ws_store_put(store, key_of(5), NULL, large, sizeof large), WS_OVER_LIMIT, "3192");
    assert_int_equal(rig_folder_stats("cache").entries, 3);
    ws_store_release(store);
}

static void the_limit_holds_for_several_writers_and_a_lost_total(void **state)
{
    (void)state;
    setenv("WARMSTART_CACHE_MAX_BYTES", "40K", 1);
    ws_store *stores[] = {open_store((ws_store_options){0}), open_store((ws_store_options){0})};
    for (int number = 0; number < 120; number++) {
        if (number % 50 == 49)
            rig_write("cache/store-1/usage", "000000000000000000000000");
        assert_ok(put(stores[number % 2], number));
        assert_in_range(rig_folder_stats("cache").bytes, number < 40 ? 1 : 35000, 40 * 1024);
    }
    ws_store_release(stores[0]);
    ws_store_release(stores[1]);
}

static void a_size_that_cannot_be_read_is_refused(void **state)
{
    (void)state;
    const char *sizes[] = {"-1", "lots", "1.5G", "10 ", "4KK", "99999999999999999999", "99999999T"};
    for (size_t at = 0; at < COUNT_OF(sizes); at++) {
        ws_store *store;
        setenv("WARMSTART_CACHE_MAX_BYTES", sizes[at], 1);
        assert_fails(ws_store_open(NULL, &store), WS_INVALID, sizes[at]);
    }
}

static void old_entries_go(void **state)
{
    (void)state;
    ws_store *store = open_store((ws_store_options){0});
    ws_store *shipped = open_store((ws_store_options){.flags = WS_STORE_READ_ONLY});
    char path[TEST_PATH_BYTES];
    assert_ok(put(store, 1));
    rig_find_file(path, "cache", ".blob");
    assert_int_equal(utimensat(AT_FDCWD, path, (struct timespec[]){{1, 0}, {1, 0}}, 0), 0);
    assert_ok(put(store, 2));

    assert_ok(get(shipped, 1));
    assert_fails(put(shipped, 3), WS_INVALID, "read-only");
    assert_int_equal(get(store, 1), WS_NOT_FOUND);

    ws_store_stats stats = {.struct_size = sizeof stats};
    assert_ok(ws_store_prune(store, &stats));
    assert_int_equal(stats.removed_entries, 1);
    assert_ok(get(store, 2));
    ws_store_release(shipped);
    ws_store_release(store);
}

static void clearing_spares_other_files_and_live_locks(void **state)
{
    (void)state;
    const char *others[] = {"cache/notes.txt", "cache/000102030405060708090a0b0c0d0e0f.blob",
                            "cache/store-1/00/notes.blob",
                            "cache/store-1/00/ff0102030405060708090a0b0c0d0e0f.blob",
                            "cache/store-1/00/000102030405060708090a0b0c0d0e0f.blob.bak"};
    for (size_t at = 0; at < COUNT_OF(others); at++)
        rig_write(others[at], "mine");
    rig_write("cache/store-1/00/000102030405060708090a0b0c0d0e0f.0123456789abcdef.part", "half");
    rig_write("cache/store-1/00/000102030405060708090a0b0c0d0e0f.lock", "");

    ws_store *store = open_store((ws_store_options){0});
    ws_store_lock *lock;
    ws_store_stats stats = {.struct_size = sizeof stats};
    assert_ok(put(store, 1));
    assert_ok(ws_store_lock_key(store, key_of(1), 0, &lock));
    assert_ok(ws_store_clear(store, &stats));

    assert_int_equal(stats.removed_entries, 1);
    assert_int_equal(rig_count_files("cache", ".part"), 0);
    assert_int_equal(rig_count_files("cache", ".lock"), 1);
    for (size_t at = 0; at < COUNT_OF(others); at++)
        assert_int_equal(access(others[at], F_OK), 0);
    ws_store_unlock(lock);
    assert_int_equal(rig_count_files("cache", ".lock"), 0);
    ws_store_release(store);
}

static mode_t mode_of(const char *path)
{
    struct stat facts;
    assert_int_equal(stat(path, &facts), 0);
    return facts.st_mode & ALLPERMS;
}

static void files_are_private_unless_made_public(void **state)
{
    (void)state;
    char path[TEST_PATH_BYTES];
    for (uint32_t flags = 0; flags <= WS_STORE_PUBLIC; flags += WS_STORE_PUBLIC) {
        const char *folder = flags ? "public" : "private";
        ws_store *store = open_store((ws_store_options){.path = folder, .flags = flags});
        assert_ok(put(store, 1));
        rig_find_file(path, folder, ".blob");
        assert_int_equal(mode_of(path), flags ? 0644 : 0600);
        assert_int_equal(mode_of(folder), flags ? 0755 : 0700);
        ws_store_release(store);
    }

    ws_store_release(open_store((ws_store_options){.path = "public", .flags = WS_STORE_PUBLIC}));
    assert_int_equal(rig_warnings, 0);
    ws_store_release(open_store((ws_store_options){.path = "private", .flags = WS_STORE_PUBLIC}));
    assert_has(rig_last_warning, "was made private");
}

static void what_others_can_write_is_not_trusted(void **state)
{
    (void)state;
    ws_store *store = open_store((ws_store_options){0}), *again;
    char path[TEST_PATH_BYTES];
    assert_ok(put(store, 1));
    rig_find_file(path, "cache", ".blob");

    chmod(path, 0666);
    assert_fails(get(store, 1), WS_IO_ERROR, "other users can write");
    chmod(path, 0600);
    if (geteuid() == 0 && chown(path, 12345, 12345) == 0)
        assert_fails(get(store, 1), WS_IO_ERROR, "belongs to another user");

    chmod("cache", 01777);
    assert_fails(ws_store_open(NULL, &again), WS_IO_ERROR, "not trusted");
    assert_fails(put(store, 2), WS_IO_ERROR, "not trusted");
    ws_store_release(store);
}

/* A list's mask shows as the group's mode, and the group may be the user's alone. */
static void a_right_to_write_from_an_access_list_is_not_trusted(void **state)
{
    (void)state;
#ifdef __linux__
    enum { VERSION = 2, OWNER = 1, USER = 2, GROUP = 4, MASK = 16, OTHERS = 32, ALL = 7 };
    const struct {
        uint32_t version;
        struct {
            uint16_t kind, rights;
            uint32_t id;
        } grants[5];
    } list = {VERSION,
              {{OWNER, ALL, 0}, {USER, ALL, 12345}, {GROUP, 0, 0}, {MASK, ALL, 0}, {OTHERS, 0, 0}}};

    ws_store *store = open_store((ws_store_options){0});
    assert_ok(put(store, 1));
    bool is_set = setxattr("cache", "system.posix_acl_access", &list, sizeof list, 0) == 0;
    if (is_set)
        assert_fails(get(store, 1), WS_IO_ERROR, "other users can write");
    ws_store_release(store);
    if (is_set)
        return;
#endif
    test_skip("this file system has no POSIX access lists");
}

static bool note_label(void *labels, const ws_store_entry *entry)
{
    size_t length = strlen(labels);
    ((char *)labels)[length] = entry->label[0];
    return length < 1;
}

static void a_listing_follows_use_and_prefix(void **state)
{
    (void)state;
    ws_store *store = open_store((ws_store_options){0});
    assert_ok(ws_store_put(store, (ws_key){{1, 2, 3}}, "a", NULL, 0));
    assert_ok(ws_store_put(store, (ws_key){{1, 9, 3}}, "b", NULL, 0));
    assert_ok(ws_store_put(store, (ws_key){{1, 2, 4}}, "c", NULL, 0));

    char newest_two[4] = "", matching[4] = "";
    assert_ok(ws_store_list(store, NULL, 0, note_label, newest_two));
    assert_ok(ws_store_list(store, (uint8_t[]){1, 2}, 2, note_label, matching));
    assert_string_equal(newest_two, "cb");
    assert_string_equal(matching, "ca");
    ws_store_release(store);
}

static void a_lock_is_freed_when_its_holder_dies(void **state)
{
    (void)state;
    ws_store *store = open_store((ws_store_options){0});
    ws_store_lock *lock;
    pid_t child = fork();
    if (child == 0) {
        if (ws_store_lock_key(store, key_of(1), WS_FOREVER, &lock) == WS_OK)
            raise(SIGSTOP);
        _exit(1);
    }

    int status;
    assert_that(waitpid(child, &status, WUNTRACED) == child && WIFSTOPPED(status), "no holder");
    ws_status while_held = ws_store_lock_key(store, key_of(1), MILLISECONDS(5), &lock);
    kill(child, SIGKILL);
    waitpid(child, NULL, 0);
    assert_fails(while_held, WS_TIMED_OUT, "still locked");
    assert_ok(ws_store_lock_key(store, key_of(1), 0, &lock));
    ws_store_unlock(lock);
    ws_store_release(store);
}

/* The holder's child lives until the pipe closes, as a daemon outlives the program that began it.
 */
static void a_lock_does_not_pass_to_a_forked_child(void **state)
{
    (void)state;
    ws_store *store = open_store((ws_store_options){0});
    ws_store_lock *lock;
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    pid_t holder = fork();
    if (holder == 0) {
        char byte;
        close(ends[1]);
        pid_t child = ws_store_lock_key(store, key_of(1), 0, &lock) == WS_OK ? fork() : -1;
        _exit(child == 0 ? (int)read(ends[0], &byte, 1) : child < 0);
    }

    int status;
    assert_that(waitpid(holder, &status, 0) == holder && status == 0, "no holder");
    ws_status after_death = ws_store_lock_key(store, key_of(1), MILLISECONDS(5000), &lock);
    close(ends[0]);
    close(ends[1]);
    assert_ok(after_death);
    ws_store_unlock(lock);
    ws_store_release(store);
}

static void a_forked_child_cannot_give_up_its_parents_lock(void **state)
{
    (void)state;
    ws_store *store = open_store((ws_store_options){0});
    ws_store_lock *lock, *second;
    assert_ok(ws_store_lock_key(store, key_of(1), 0, &lock));
    pid_t child = fork();
    if (child == 0) {
        ws_store_unlock(lock);
        _exit(0);
    }

    assert_int_equal(waitpid(child, NULL, 0), child);
    assert_fails(ws_store_lock_key(store, key_of(1), 0, &second), WS_TIMED_OUT, "still locked");
    ws_store_unlock(lock);
    ws_store_release(store);
}

static void a_file_size_limit_is_an_error_and_not_a_signal(void **state)
{
    (void)state;
    ws_store *store = open_store((ws_store_options){0});
    struct rlimit before;
    getrlimit(RLIMIT_FSIZE, &before);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){DATA_BYTES / 2, before.rlim_max});
    ws_status status = put(store, 1);
    setrlimit(RLIMIT_FSIZE, &before);
    assert_fails(status, WS_IO_ERROR, "cannot write");
    ws_store_release(store);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        rig_test(entries_are_replaced_and_removed),
        rig_test(any_changed_byte_or_length_is_damage),
        rig_test(the_format_is_frozen),
        rig_test(the_least_recently_used_go_first),
        rig_test(the_limit_holds_for_several_writers_and_a_lost_total),
        rig_test(a_size_that_cannot_be_read_is_refused),
        rig_test(old_entries_go),
        rig_test(clearing_spares_other_files_and_live_locks),
        rig_test(files_are_private_unless_made_public),
        rig_test(what_others_can_write_is_not_trusted),
        rig_test(a_right_to_write_from_an_access_list_is_not_trusted),
        rig_test(a_listing_follows_use_and_prefix),
        rig_test(a_lock_is_freed_when_its_holder_dies),
        rig_test(a_lock_does_not_pass_to_a_forked_child),
        rig_test(a_forked_child_cannot_give_up_its_parents_lock),
        rig_test(a_file_size_limit_is_an_error_and_not_a_signal),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
