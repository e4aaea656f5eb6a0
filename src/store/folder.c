/* Where a store's files are, who may write to them, and how old they are. */
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <pwd.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#ifdef __linux__
#include <sys/xattr.h>
#endif

#include "base/clock.h"
#include "base/file.h"
#include "base/portable.h"
#include "store/store.h"

enum { ACCOUNT_RECORD_BYTES = 4096, CREATE_ATTEMPTS = 4 };

void ws_store_file_path(const ws_store *store, const char *name, char path[PATH_MAX])
{
    snprintf(path, PATH_MAX, "%s/" WS_STORE_FOLDER "/%s", store->path, name);
}

void ws_store_key_path(const ws_store *store, ws_key key, const char *ending, char path[PATH_MAX])
{
    static const char hexadecimal[] = "0123456789abcdef";
    char digits[WS_STORE_KEY_DIGITS + 1] = "";
    for (size_t at = 0; at < sizeof key.bytes; at++) {
        digits[2 * at] = hexadecimal[key.bytes[at] >> 4];
        digits[2 * at + 1] = hexadecimal[key.bytes[at] & 0xf];
    }
    snprintf(path, PATH_MAX, "%s/" WS_STORE_FOLDER "/%.2s/%s%s", store->path, digits, digits,
             ending);
}

/* Many systems give each user a group of their own, and a umask that lets that group write. */
static bool is_private_group(gid_t id)
{
    char user_record[ACCOUNT_RECORD_BYTES];
    char group_record[ACCOUNT_RECORD_BYTES];
    struct passwd user_fields, *user = NULL;
    struct group group_fields, *group = NULL;
    getpwuid_r(geteuid(), &user_fields, user_record, sizeof user_record, &user);
    getgrgid_r(id, &group_fields, group_record, sizeof group_record, &group);
    if (!user || !group || user->pw_gid != id || strcmp(user->pw_name, group->gr_name) != 0)
        return false;

    for (char **member = group->gr_mem; *member; member++)
        if (strcmp(*member, user->pw_name) != 0)
            return false;
    return true;
}

/* With an access list, the group's mode is the most that the list gives to anyone. */
static bool has_access_list(const char *path)
{
#ifdef __linux__
    return getxattr(path, "system.posix_acl_access", NULL, 0) > 0;
#else
    (void)path;
    return false;
#endif
}

ws_status ws_store_check_trust(const char *path, const struct stat *facts)
{
    if (facts->st_uid != 0 && facts->st_uid != geteuid())
        return ws_fail(WS_IO_ERROR, "%s is not trusted: it belongs to another user (%u)", path,
                       (unsigned)facts->st_uid);
    if ((facts->st_mode & S_IWOTH) ||
        ((facts->st_mode & S_IWGRP) && (!is_private_group(facts->st_gid) || has_access_list(path))))
        return ws_fail(WS_IO_ERROR, "%s is not trusted: other users can write to it (mode %o)",
                       path, (unsigned)(facts->st_mode & ALLPERMS));
    return WS_OK;
}

static ws_status check_one_folder(const char *path)
{
    struct stat facts;
    if (stat(path, &facts) != 0)
        return errno == ENOENT ? WS_OK : ws_fail_errno(errno, "cannot use the folder %s", path);
    if (!S_ISDIR(facts.st_mode))
        return ws_fail(WS_IO_ERROR, "%s is not a folder", path);
    return ws_store_check_trust(path, &facts);
}

ws_status ws_store_check_folder(const ws_store *store)
{
    char inner[PATH_MAX];
    ws_store_file_path(store, "", inner);
    WS_TRY(check_one_folder(store->path));
    return check_one_folder(inner);
}

/* A folder may be made by someone else, or opened to others, long after the store was opened. They
 * could then link an entry's name to any file of the user's. */
ws_status ws_store_check_key_folders(const ws_store *store, ws_key key)
{
    char path[PATH_MAX];
    ws_store_key_path(store, key, "", path);
    *strrchr(path, '/') = '\0';
    WS_TRY(ws_store_check_folder(store));
    return check_one_folder(path);
}

ws_status ws_store_check_writable(const ws_store *store)
{
    if (store->flags & WS_STORE_READ_ONLY)
        return ws_fail(WS_INVALID, "the store in %s was opened read-only", store->path);
    return ws_store_check_folder(store);
}

static mode_t file_mode(const ws_store *store)
{
    return store->flags & WS_STORE_PUBLIC ? 0644 : 0600;
}

/* The Cache Directory Tagging convention, by which backup tools skip the folder. */
static void write_tag(const ws_store *store)
{
    static const char tag[] = "Signature: 8a477f597d28d172789f06886806bc55\n";
    char path[PATH_MAX];
    ws_store_file_path(store, "CACHEDIR.TAG", path);
    int descriptor = ws_file_open(path, O_WRONLY | O_CREAT | O_EXCL, file_mode(store));
    if (descriptor < 0)
        return;
    if (ws_file_write_all(descriptor, path, tag, sizeof tag - 1) != WS_OK)
        unlink(path);
    close(descriptor);
}

static ws_status make_folders_above(const ws_store *store, const char *file)
{
    mode_t mode = store->flags & WS_STORE_PUBLIC ? 0755 : 0700;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s", file);

    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (access(path, F_OK) != 0 && mkdir(path, mode) != 0 && errno != EEXIST)
            return ws_fail_errno(errno, "cannot create the folder %s", path);
        *slash = '/';
    }
    write_tag(store);
    return WS_OK;
}

ws_status ws_store_create_file(const ws_store *store, const char *path, int flags, int *descriptor)
{
    /* The folder can be deleted at any moment, also between its making and the next open. */
    for (int attempt = 1;; attempt++) {
        *descriptor = ws_file_open(path, flags | O_RDWR | O_CREAT | O_NOFOLLOW, file_mode(store));
        if (*descriptor >= 0)
            return WS_OK;
        if ((errno != ENOENT && errno != ESTALE) || attempt == CREATE_ATTEMPTS)
            return ws_fail_errno(errno, "cannot create %s", path);

        ws_status status = make_folders_above(store, path);
        if (status != WS_OK && status != WS_NOT_FOUND)
            return status;
    }
}

static uint64_t nanoseconds(struct timespec time)
{
    if (time.tv_sec < 0)
        return 0;
    return (uint64_t)time.tv_sec * WS_NANOSECONDS_PER_SECOND + (uint64_t)time.tv_nsec;
}

uint64_t ws_store_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return nanoseconds(now);
}

uint64_t ws_store_last_use(const struct stat *facts)
{
    return nanoseconds(ws_modification_time(facts));
}

bool ws_store_is_expired(const ws_store *store, uint64_t used)
{
    uint64_t now = ws_store_now();
    return now > used && now - used > store->max_age;
}
