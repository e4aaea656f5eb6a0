#include "backend/cpu/cuda_c/workspace.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"

enum { OPEN_FOLDERS = 8 };

ws_status ws_workspace_create(ws_text *folder)
{
    const char *parent = getenv("TMPDIR");
    if (!parent || *parent != '/')
        parent = "/tmp";

    ws_status status = ws_text_print(folder, "%s/warmstart-XXXXXX", parent);
    if (status == WS_OK && !mkdtemp(folder->items))
        status = ws_fail(errno == ENOMEM ? WS_NO_MEMORY : WS_IO_ERROR,
                         "cannot create a folder for the C++ compiler in %s: %s", parent,
                         strerror(errno));
    if (status != WS_OK)
        ws_text_free(folder);
    return status;
}

static ws_status write_file(char *path, size_t folder_length, const char *data, size_t size)
{
    for (char *slash = path + folder_length; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        if (mkdir(path, S_IRWXU) != 0 && errno != EEXIST)
            return ws_fail_errno(errno, "cannot create the folder %s", path);
        *slash = '/';
    }

    int descriptor = ws_file_open(path, O_WRONLY | O_CREAT | O_TRUNC, S_IRUSR | S_IWUSR);
    if (descriptor < 0)
        return ws_fail_errno(errno, "cannot create %s", path);

    ws_status status = ws_file_write_all(descriptor, path, data, size);
    close(descriptor);
    return status;
}

ws_status ws_workspace_write(const char *folder, const char *name, const char *data, size_t size)
{
    ws_text path = {0};
    ws_status status = ws_text_print(&path, "%s/%s", folder, name);
    if (status == WS_OK)
        status = write_file(path.items, strlen(folder), data, size);
    ws_text_free(&path);
    return status;
}

ws_status ws_workspace_read(const char *folder, const char *name, ws_text *content)
{
    ws_text path = {0};
    ws_status status = ws_text_print(&path, "%s/%s", folder, name);
    if (status == WS_OK)
        status = ws_file_read(path.items, content);
    ws_text_free(&path);

    if (status == WS_NOT_FOUND)
        return ws_fail(WS_UNAVAILABLE, "the C++ compiler wrote no output: %s", ws_last_error());
    return status;
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *walk)
{
    (void)facts, (void)kind, (void)walk;
    remove(path);
    return 0;
}

void ws_workspace_remove(ws_text *folder)
{
    if (folder->count)
        nftw(folder->items, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
    ws_text_free(folder);
}
