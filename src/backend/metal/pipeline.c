#include "backend/metal/pipeline.h"

#include "base/log.h"

typedef struct job {
    ws_id device;
    ws_pipeline_build *build;
    ws_id descriptor;
    ws_id reflection; /* Autoreleased. */
    ws_metal_function *function;
} job;

static ws_status make_pipeline(job *work, size_t options)
{
    ws_id error = NULL;
    options |= MTLPipelineOptionBindingInfo | MTLPipelineOptionBufferTypeInfo;
    work->function->pipeline =
        ws_mtl_new_pipeline(work->device, work->descriptor, options, &work->reflection, &error);
    if (work->function->pipeline && work->reflection)
        return WS_OK;

    ws_metal_release(work->function->pipeline);
    work->function->pipeline = NULL;
    return ws_fail(WS_COMPILE_ERROR, "Metal cannot make a pipeline of `%s`: %s",
                   work->build->source->entry, ws_metal_reason(error));
}

/* Left to itself, Metal compiles what an archive lacks and does not tell. */
static bool restore(job *work)
{
    const ws_pipeline_build *build = work->build;
    ws_metal_archive saved;
    ws_status status = ws_metal_archive_open(work->device, build->saved, build->saved_size, &saved);
    if (status == WS_OK) {
        ws_id archives = ws_mtl_array_with_object(ws_metal.NSArray, saved.archive);
        ws_mtl_set_archives(work->descriptor, archives);
        status = make_pipeline(work, MTLPipelineOptionFailOnBinaryArchiveMiss);
        ws_mtl_set_archives(work->descriptor, NULL);
    }
    if (status != WS_OK)
        ws_log(WS_LOG_INFO, "the saved pipeline of %s is not used: %s", build->source->entry,
               ws_last_error());
    ws_metal_archive_close(&saved);
    return status == WS_OK;
}

/* The kernel works without its archive, so a failure is only a warning. */
static void save(job *work)
{
    ws_pipeline_build *build = work->build;
    ws_metal_archive fresh;
    ws_status status = ws_metal_archive_open(work->device, NULL, 0, &fresh);
    if (status == WS_OK)
        status = ws_metal_archive_save(&fresh, work->descriptor, &build->to_save);
    if (status != WS_OK) {
        ws_log(WS_LOG_WARNING, "the pipeline of %s cannot be saved: %s", build->source->entry,
               ws_last_error());
        ws_text_free(&build->to_save);
    }
    ws_metal_archive_close(&fresh);
}

static ws_status run_job(job *work)
{
    ws_pipeline_build *build = work->build;
    ws_id entry;
    WS_TRY(ws_metal_create(ws_metal.MTLComputePipelineDescriptor, &work->descriptor));
    WS_TRY(ws_metal_new_entry(work->device, build, &entry));
    ws_mtl_set_function(work->descriptor, entry);
    ws_metal_release(entry);

    build->used_saved = build->saved && restore(work);
    if (!build->used_saved)
        WS_TRY(make_pipeline(work, 0));

    ws_metal_function *function = work->function;
    function->max_block_threads = (uint32_t)ws_mtl_max_block_threads(function->pipeline);

    /* Rounded, so that a launch's own length still fits once that is rounded. */
    function->static_shared_bytes =
        ws_round_up(ws_mtl_static_shared_bytes(function->pipeline), WS_METAL_SHARED_ALIGNMENT);
    WS_TRY(ws_metal_reflect(work->reflection, build->source->entry, function));
    if (!build->used_saved)
        save(work);
    return WS_OK;
}

ws_status ws_metal_build_pipeline(void *device, ws_pipeline_build *build, void **function)
{
    WS_TRY(ws_drivers_check_process());
    job work = {device, build, .function = ws_allocate(1, sizeof *work.function)};
    if (!work.function)
        return WS_NO_MEMORY;

    void *pool = ws_metal.open_pool();
    ws_status status = run_job(&work);
    ws_metal_release(work.descriptor);
    ws_metal.close_pool(pool);

    if (status == WS_OK)
        *function = work.function;
    else
        ws_metal_destroy_function(device, work.function);
    return status;
}

void ws_metal_describe_function(const void *function, ws_function_facts *facts)
{
    const ws_metal_function *self = function;
    *facts = (ws_function_facts){.arg_count = WS_ARGS_UNKNOWN,
                                 .static_shared_bytes = self->static_shared_bytes,
                                 .max_block_threads = self->max_block_threads,
                                 .native = self->pipeline,
                                 .is_self_contained = true,
                                 .layout = &self->layout};
}

void ws_metal_destroy_function(void *device, void *function)
{
    (void)device;
    ws_metal_function *self = function;
    ws_metal_release(self->pipeline);
    for (size_t index = 0; index < WS_METAL_BUFFER_SLOTS; index++)
        ws_free((char *)self->bindings[index].name);
    ws_array_free(&self->fields);
    ws_free(self);
}
