#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "backend/metal/pipeline.h"
#include "base/file.h"
#include "base/replace.h"

#define FILE_NAME "/archive.metallib"

static ws_status make_path(ws_text *path)
{
    const char *parent = getenv("TMPDIR");
    if (!parent || *parent != '/')
        parent = "/tmp";
    WS_TRY(ws_text_print(path, "%s/warmstart-XXXXXX" FILE_NAME, parent));

    char *slash = strrchr(path->items, '/');
    *slash = 0;
    if (!mkdtemp(path->items)) {
        ws_status status = ws_fail_errno(errno, "cannot create a folder in %s", parent);
        ws_text_free(path);
        return status;
    }
    *slash = '/';
    return WS_OK;
}

static ws_status find_url(const ws_metal_archive *archive, ws_id *url)
{
    ws_id path;
    WS_TRY(ws_metal_string(archive->path.items, "TMPDIR", &path));
    *url = ws_mtl_url_with_path(ws_metal.NSURL, path);
    return *url ? WS_OK : ws_fail(WS_IO_ERROR, "%s makes no URL", archive->path.items);
}

ws_status ws_metal_archive_open(ws_id device, const void *bytes, size_t size,
                                ws_metal_archive *archive)
{
    *archive = (ws_metal_archive){0};
    WS_TRY(make_path(&archive->path));

    ws_id url = NULL;
    if (bytes) {
        WS_TRY(ws_file_replace(archive->path.items, bytes, size));
        WS_TRY(find_url(archive, &url));
    }

    ws_id descriptor;
    ws_id error = NULL;
    WS_TRY(ws_metal_create(ws_metal.MTLBinaryArchiveDescriptor, &descriptor));
    ws_mtl_set_url(descriptor, url);
    archive->archive = ws_mtl_new_archive(device, descriptor, &error);
    ws_metal_release(descriptor);
    return archive->archive ? WS_OK : ws_fail(WS_BAD_INPUT, "%s", ws_metal_reason(error));
}

ws_status ws_metal_archive_save(ws_metal_archive *archive, ws_id descriptor, ws_text *bytes)
{
    ws_id url;
    ws_id error = NULL;
    WS_TRY(find_url(archive, &url));
    if (!ws_mtl_archive_add(archive->archive, descriptor, &error) ||
        !ws_mtl_archive_write(archive->archive, url, &error))
        return ws_fail(WS_IO_ERROR, "%s", ws_metal_reason(error));
    return ws_file_read(archive->path.items, bytes);
}

void ws_metal_archive_close(ws_metal_archive *archive)
{
    ws_metal_release(archive->archive);
    if (archive->path.count) {
        unlink(archive->path.items);
        *strrchr(archive->path.items, '/') = 0;
        rmdir(archive->path.items);
    }
    ws_text_free(&archive->path);
}
