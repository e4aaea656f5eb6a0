#include "common/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FIRST_CAPACITY = 1 << 16, NAME_ATTEMPTS = 1000, ALL_PERMISSIONS = 0777 };

/* A pipe or a device may never end. */
enum { MAX_STREAM_GIB = 1 };

const char *cli_input_name(const char *path)
{
    return strcmp(path, "-") == 0 ? "<stdin>" : path;
}

static cli_result read_stream(FILE *file, const char *name, cli_bytes *bytes)
{
    struct stat facts;
    bool regular = fstat(fileno(file), &facts) == 0 && S_ISREG(facts.st_mode);
    for (size_t capacity = regular ? (size_t)facts.st_size + 1 : FIRST_CAPACITY;; capacity *= 2) {
        if (!regular && capacity > (size_t)MAX_STREAM_GIB << 30)
            return cli_fail("%s is over the limit of %d GiB for a pipe; save it as a file", name,
                            MAX_STREAM_GIB);

        char *grown = realloc(bytes->data, capacity);
        if (!grown)
            return cli_fail("no memory to read %zu bytes of %s", capacity, name);
        bytes->data = grown;
        bytes->size += fread(grown + bytes->size, 1, capacity - bytes->size, file);
        if (ferror(file))
            return cli_fail("cannot read %s: %s", name, strerror(errno));
        if (bytes->size < capacity) {
            grown[bytes->size] = '\0';
            return CLI_DONE;
        }
    }
}

cli_result cli_read_file(const char *path, cli_bytes *bytes)
{
    *bytes = (cli_bytes){0};
    if (strcmp(path, "-") == 0)
        return read_stream(stdin, cli_input_name(path), bytes);

    FILE *file = fopen(path, "rbe");
    if (!file)
        return cli_fail("cannot open %s: %s", path, strerror(errno));
    cli_result result = read_stream(file, path, bytes);
    fclose(file);
    return result;
}

static cli_result fail_write(const cli_output *output)
{
    return cli_fail("cannot write %s: %s", output->path, strerror(errno));
}

/* In the target's folder, since a rename cannot cross file systems. */
static void create_temporary(cli_output *output)
{
    const char *slash = strrchr(output->target, '/');
    int folder_length = slash ? (int)(slash + 1 - output->target) : 0;
    for (int attempt = 0; attempt < NAME_ATTEMPTS; attempt++) {
        char *name = cli_format("%.*s.warmstart-%ld-%d", folder_length, output->target,
                                (long)getpid(), attempt);
        output->file = fopen(name, "wbxe");
        if (output->file) {
            output->temporary = name;
            return;
        }

        int cause = errno;
        free(name);
        errno = cause;
        if (cause != EEXIST)
            return;
    }
}

cli_result cli_check_output_path(const char *path)
{
    if (strcmp(path, "-") == 0)
        return cli_misuse("an output must be a file, and - is not one; for that name, write ./-");
    return CLI_DONE;
}

cli_result cli_output_open(cli_output *output, const char *path)
{
    *output = (cli_output){.path = path};
    CLI_TRY(cli_check_output_path(path));

    struct stat facts;
    bool exists = stat(path, &facts) == 0;
    if (exists ? access(path, W_OK) != 0 : errno != ENOENT)
        return fail_write(output);

    if (exists && !S_ISREG(facts.st_mode)) {
        output->file = fopen(path, "wbe");
    } else {
        output->target = exists ? realpath(path, NULL) : cli_format("%s", path);
        if (output->target)
            create_temporary(output);
        if (output->file && exists)
            fchmod(fileno(output->file), facts.st_mode & ALL_PERMISSIONS);
    }
    return output->file ? CLI_DONE : fail_write(output);
}

cli_result cli_output_close(cli_output *output)
{
    FILE *file = output->file;
    if (fflush(file) != 0 || ferror(file) || (output->temporary && fsync(fileno(file)) != 0))
        return fail_write(output);

    output->file = NULL;
    return fclose(file) == 0 ? CLI_DONE : fail_write(output);
}

cli_result cli_output_commit(cli_output *output)
{
    if (output->temporary && rename(output->temporary, output->target) != 0)
        return fail_write(output);

    free(output->temporary);
    output->temporary = NULL;
    return CLI_DONE;
}

void cli_output_free(cli_output *output)
{
    if (output->file)
        fclose(output->file);
    if (output->temporary)
        unlink(output->temporary);
    free(output->temporary);
    free(output->target);
    *output = (cli_output){0};
}
