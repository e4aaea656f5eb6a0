/* Pipelines and binary archives. An archive's file holds the digest of one function. */
#include "metal/double/inside.h"

enum { FUNCTION_KERNEL = 3, ERROR_INVALID_FILE = 1, ERROR_MISS = 2 };
enum { WITH_BINDINGS = 1, WITH_TYPES = 2, FAIL_ON_MISS = 4 };

/* Of a pipeline, or of an archive; and an archive itself. */
typedef struct descriptor {
    object base;
    function *code;
    object *archives;
    object *url;
} descriptor;

static void set_function(SELF(descriptor), function *code)
{
    self->code = keep(self, expect(code, &function_kind));
}

static void set_archives(SELF(descriptor), object *archives)
{
    self->archives = archives ? keep(self, expect(archives, &array_kind)) : NULL;
}

static void set_url(SELF(descriptor), object *url)
{
    self->url = url ? keep(self, expect(url, &url_kind)) : NULL;
}

const kind descriptor_kind = {"MTLComputePipelineDescriptor", .size = sizeof(descriptor),
                              .methods =
                                  METHODS(METHOD("setComputeFunction:", "v@:@", set_function),
                                          METHOD("setBinaryArchives:", "v@:@", set_archives))};

const kind archive_descriptor_kind = {"MTLBinaryArchiveDescriptor", .size = sizeof(descriptor),
                                      .methods = METHODS(METHOD("setUrl:", "v@:@", set_url))};

static bool read_archive(const object *url, uint64_t *digest)
{
    FILE *file = fopen(url->bytes, "re");
    bool is_whole = file && fread(digest, sizeof *digest, 1, file) == 1 && fgetc(file) == EOF;
    if (file)
        fclose(file);
    return is_whole;
}

/* Metal maps an archive's file, so it must still be there. */
static bool is_archived(const descriptor *wanted)
{
    for (size_t index = 0; wanted->archives && index < wanted->archives->held_count; index++) {
        const descriptor *archive = expect(wanted->archives->held[index], &archive_kind);
        uint64_t digest = 0;
        require(!archive->url || read_archive(archive->url, &digest), "an archive's file is gone");
        if (digest == wanted->code->digest)
            return true;
    }
    return false;
}

static const descriptor *expect_complete(object *given)
{
    const descriptor *wanted = expect(given, &descriptor_kind);
    const function *code = expect(wanted->code, &function_kind);
    require(code->code->kind == FUNCTION_KERNEL, "%s is not a kernel", code->code->name);
    require(code->is_specialised || !code->code->constants->name,
            "%s has constants, and was not specialised", code->code->name);
    return wanted;
}

object *new_pipeline(SELF(object), object *given, size_t options, object **reflection,
                     object **error)
{
    const descriptor *wanted = expect_complete(given);
    if (fails(selector, error))
        return NULL;
    if (!is_archived(wanted)) {
        if (options & FAIL_ON_MISS)
            return set_error(error, ERROR_MISS, "no archive has the pipeline");
        add_one(&counts.compiles);
    }

    function *made = create(&pipeline_kind, self);
    made->code = wanted->code->code;
    made->constants = wanted->code->constants;
    if (reflection && options & WITH_BINDINGS)
        *reflection = autorelease(new_reflection(made->code, options & WITH_TYPES));
    return &made->base;
}

GETTER(max_threads, function, size_t, MAX_BLOCK_THREADS)
GETTER(static_shared, function, size_t, self->code->static_shared_bytes)

const kind pipeline_kind = {
    "MTLComputePipelineState", .size = sizeof(function),
    .methods = METHODS(METHOD("maxTotalThreadsPerThreadgroup", "Q@:", max_threads),
                       METHOD("staticThreadgroupMemoryLength", "Q@:", static_shared))};

object *new_archive(SELF(object), object *given, object **error)
{
    const descriptor *wanted = expect(given, &archive_descriptor_kind);
    uint64_t digest;
    if (fails(selector, error))
        return NULL;
    if (wanted->url && !read_archive(wanted->url, &digest))
        return set_error(error, ERROR_INVALID_FILE, "the file is not an archive");

    descriptor *made = create(&archive_kind, self);
    made->url = keep(made, wanted->url);
    return &made->base;
}

static bool add_pipeline(SELF(descriptor), object *given, object **error)
{
    const descriptor *wanted = expect_complete(given);
    if (fails(selector, error))
        return false;
    self->code = keep(self, wanted->code);
    return true;
}

static bool write_archive(SELF(descriptor), object *url, object **error)
{
    expect(url, &url_kind);
    require(self->code, "an empty archive cannot be written");
    FILE *file = fopen(url->bytes, "we");
    require(file, "cannot write %s", (char *)url->bytes);

    /* A failure leaves a part behind. */
    bool is_whole = !fails(selector, error);
    fwrite(&self->code->digest, is_whole ? sizeof self->code->digest : 1, 1, file);
    fclose(file);
    return is_whole;
}

const kind archive_kind = {
    "MTLBinaryArchive", .size = sizeof(descriptor),
    .methods =
        METHODS(METHOD("addComputePipelineFunctionsWithDescriptor:error:", "B@:@^@", add_pipeline),
                METHOD("serializeToURL:error:", "B@:@^@", write_archive))};
