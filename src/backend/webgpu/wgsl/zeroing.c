/* WGSL says that workgroup variables start as zero, and wgpu-native does not make them so. The
 * entry therefore starts by calling a function that is written here. */
#include "backend/webgpu/wgsl/compiler.h"

#define THREAD WGSL_OWN "thread"

typedef struct writer {
    ws_text *text;
    ws_text place; /* The expression for the part that is being zeroed. */
    uint32_t threads;
} writer;

/* The threads share out the outermost array, and the first thread does what lies in none.
 * NOLINTNEXTLINE(misc-no-recursion): as deep as the type. */
static void write_zeros(writer *out, const wgsl_type *type, unsigned depth)
{
    size_t place_size = out->place.count;
    if (type->kind == WGSL_STRUCT) {
        for (size_t index = 0; index < type->members.count; index++) {
            ws_text_print(&out->place, ".%.*s", WGSL_TEXT(type->members.items[index].name));
            write_zeros(out, type->members.items[index].type, depth);
            out->place.count = place_size;
        }
    } else if (type->kind == WGSL_ARRAY) {
        ws_text_print(out->text,
                      "for (var " WGSL_OWN "%u = %s; " WGSL_OWN "%u < %lluu; " WGSL_OWN
                      "%u += %uu) {\n",
                      depth, depth ? "0u" : THREAD, depth, (unsigned long long)type->count, depth,
                      depth ? 1 : out->threads);
        ws_text_print(&out->place, "[" WGSL_OWN "%u]", depth);
        write_zeros(out, type->element, depth + 1);
        ws_text_print(out->text, "}\n");
    } else {
        const wgsl_token *spelling = (type->element ? type->element : type)->spelling;
        ws_text_print(out->text, "%s{ ", depth ? "" : "if " THREAD " == 0u ");
        if (type->kind == WGSL_ATOMIC)
            ws_text_print(out->text, "atomicStore(&%.*s, %.*s()); }\n", (int)place_size,
                          out->place.items, WGSL_SPAN(spelling, wgsl_type_end(spelling)));
        else
            ws_text_print(out->text, "%.*s = %.*s(); }\n", (int)place_size, out->place.items,
                          WGSL_SPAN(spelling, wgsl_type_end(spelling)));
    }
}

static ws_status write_function(wgsl_compiler *compiler, writer *out)
{
    ws_text_print(out->text, "\nfn " WGSL_OWN "zero(" THREAD ": u32) {\n");
    WGSL_FOR_EACH (variable, &compiler->module) {
        if (!variable->is_used || !wgsl_is_variable(variable, "workgroup"))
            continue;

        const wgsl_type *type;
        WS_TRY(wgsl_type_at(compiler, variable->type, &type));
        out->place.count = 0;
        WS_TRY(ws_text_print(&out->place, "%.*s", WGSL_TEXT(variable->name)));
        write_zeros(out, type, 0);
    }
    WS_TRY(out->place.status);
    return ws_text_print(out->text, "workgroupBarrier();\n}\n");
}

/* The name of the parameter or member in these brackets that is the thread's index; or NULL. */
static const wgsl_token *find_index(const wgsl_token *open)
{
    for (const wgsl_token *at = open + 1; at < open->close; at = wgsl_seek(at, ",") + 1) {
        const wgsl_token *builtin = wgsl_attribute(at, "builtin");
        if (builtin && wgsl_is(builtin + 1, "local_invocation_index"))
            return wgsl_skip_attributes(at);
    }
    return NULL;
}

/* Writes the expression for the thread's index, or nothing if the entry does not take it. */
static ws_status write_index(wgsl_compiler *compiler, const wgsl_token *open, ws_text *index)
{
    const wgsl_token *found = find_index(open);
    if (found)
        return ws_text_print(index, "%.*s", WGSL_TEXT(found));

    for (const wgsl_token *at = open + 1; at < open->close; at = wgsl_seek(at, ",") + 1) {
        const wgsl_token *name = wgsl_skip_attributes(at);
        const wgsl_type *type;
        WS_TRY(wgsl_type_at(compiler, name + 2, &type));
        found = type->kind == WGSL_STRUCT ? find_index(type->spelling->meaning->value) : NULL;
        if (found)
            return ws_text_print(index, "%.*s.%.*s", WGSL_TEXT(name), WGSL_TEXT(found));
    }
    return WS_OK;
}

ws_status wgsl_zero_workgroup(wgsl_compiler *compiler, ws_text *text)
{
    const wgsl_module *module = &compiler->module;
    if (!compiler->image.shared_bytes)
        return ws_text_print(text, "%s", module->text);

    const wgsl_token *parameters = module->entry->name + 1;
    const wgsl_token *body = module->entry->value;
    ws_dim3 block = compiler->image.block;
    writer out = {.text = text, .threads = block.x * block.y * block.z};
    ws_text index = {0};

    ws_status status = write_index(compiler, parameters, &index);
    ws_text_append(text, module->text, (size_t)(parameters->text + 1 - module->text));
    if (!index.count)
        ws_text_print(text, "@builtin(local_invocation_index) " THREAD ": u32, ");
    ws_text_append(text, parameters->text + 1, (size_t)(body->text - parameters->text));
    ws_text_print(text, WGSL_OWN "zero(%s);%s", index.count ? index.items : THREAD, body->text + 1);
    if (status == WS_OK)
        status = write_function(compiler, &out);

    ws_text_free(&index);
    ws_text_free(&out.place);
    return status;
}
