/* Limits that wgpu does not check, and past which a driver may crash when the kernel runs. */
#include "backend/webgpu/wgsl/compiler.h"

/* WGSL promises 8 KiB for each function. Far above that, a thread overflows the driver's stack. */
enum { MOST_THREAD_BYTES = 128 << 10, WORKGROUP_ALIGNMENT = 16 };

static ws_status check_block(wgsl_compiler *compiler)
{
    const WGPULimits *limits = &compiler->gpu.adapter->limits;
    const uint32_t most[] = {limits->maxComputeWorkgroupSizeX, limits->maxComputeWorkgroupSizeY,
                             limits->maxComputeWorkgroupSizeZ};
    uint32_t size[] = {1, 1, 1};
    bool fits = true;

    const wgsl_token *open = wgsl_attribute(compiler->module.entry->first, "workgroup_size");
    const wgsl_token *at = open + 1;
    for (size_t axis = 0; axis < WS_COUNT_OF(size) && at < open->close; axis++) {
        const wgsl_token *end = wgsl_seek(at, ",");
        WS_TRY(wgsl_evaluate(compiler, at, end, &size[axis]));
        fits &= size[axis] && size[axis] <= most[axis];
        at = end + 1;
    }

    compiler->image.block = (ws_dim3){size[0], size[1], size[2]};
    if (fits && (uint64_t)size[0] * size[1] * size[2] <= limits->maxComputeInvocationsPerWorkgroup)
        return WS_OK;
    return wgsl_fail(&compiler->module, open, WS_OVER_LIMIT,
                     "the workgroup size is %u x %u x %u; this device takes from 1 to %u threads, "
                     "within %u x %u x %u",
                     size[0], size[1], size[2], limits->maxComputeInvocationsPerWorkgroup, most[0],
                     most[1], most[2]);
}

static ws_status check_workgroup_memory(wgsl_compiler *compiler)
{
    uint32_t most = compiler->gpu.adapter->limits.maxComputeWorkgroupStorageSize;
    uint64_t total = 0;
    WGSL_FOR_EACH (variable, &compiler->module) {
        if (!variable->is_used || !wgsl_is_variable(variable, "workgroup"))
            continue;

        const wgsl_type *type;
        WS_TRY(wgsl_type_at(compiler, variable->type, &type));
        total += ws_round_up(type->size, WORKGROUP_ALIGNMENT);
        if (total > most)
            return wgsl_fail(&compiler->module, variable->name, WS_OVER_LIMIT,
                             "%.*s brings the workgroup's memory to %llu bytes, and this device "
                             "has %u",
                             WGSL_TEXT(variable->name), (unsigned long long)total, most);
    }
    compiler->image.shared_bytes = (uint32_t)total;
    return WS_OK;
}

/* The type of a module's variable, after the members and indices that follow its name. */
static ws_status type_of_part(wgsl_compiler *compiler, const wgsl_token *name,
                              const wgsl_type **type)
{
    WS_TRY(wgsl_type_at(compiler, name->meaning->type, type));
    for (const wgsl_token *at = name + 1; wgsl_is_any(at, "[ .");) {
        const wgsl_type *whole = *type;
        if (whole->kind == WGSL_ARRAY)
            *type = whole->element;
        for (size_t index = 0; index < whole->members.count; index++) {
            const wgsl_member *member = &whole->members.items[index];
            if (member->name->length == at[1].length &&
                memcmp(member->name->text, at[1].text, (size_t)at[1].length) == 0)
                *type = member->type;
        }
        at = at->close ? wgsl_next(at) : at + 2;
    }
    return WS_OK;
}

/* The bytes of the value that a word makes or copies, if it is an array or a struct. */
static ws_status size_at(wgsl_compiler *compiler, const wgsl_token *word, uint64_t *size)
{
    const wgsl_declaration *named = word->meaning;
    const wgsl_type *type = NULL;
    if (!named && wgsl_is(word, "array") && wgsl_is(word + 1, "<") && word[1].close)
        WS_TRY(wgsl_type_at(compiler, word, &type));
    else if (named && (wgsl_is(named->keyword, "struct") ||
                       (wgsl_is(named->keyword, "alias") && !wgsl_is(named->value, "ptr"))))
        WS_TRY(wgsl_type_at(compiler, word, &type));
    else if (named && wgsl_is(named->keyword, "var") && named->type && !wgsl_is(word - 1, "&") &&
             !wgsl_is(word - 2, "_") && !wgsl_is_variable(named, "private"))
        WS_TRY(type_of_part(compiler, word, &type));
    *size = type && type->kind >= WGSL_ARRAY ? type->size : 0;
    return WS_OK;
}

/* Types are not inferred here, so the largest value in a variable's statement stands for it. */
static ws_status add_thread_memory(wgsl_compiler *compiler, const wgsl_declaration *owner,
                                   uint64_t *total)
{
    bool is_variable = false;
    uint64_t largest = 0;
    for (const wgsl_token *at = owner->keyword; at <= owner->last; at++) {
        uint64_t size;
        if (wgsl_is(at, "ptr") && at[1].close)
            at = at[1].close;
        WS_TRY(size_at(compiler, at, &size));
        largest = WS_MAX(largest, size);
        if (*total + largest > MOST_THREAD_BYTES)
            return wgsl_fail(&compiler->module, at, WS_OVER_LIMIT,
                             "%.*s brings each thread's own memory to %llu bytes, and the limit "
                             "is %d",
                             WGSL_TEXT(at), (unsigned long long)(*total + largest),
                             MOST_THREAD_BYTES);

        is_variable |= wgsl_is(at, "var");
        if (wgsl_is(at, ";")) {
            *total += is_variable ? largest : 0;
            largest = 0;
            is_variable = false;
        }
    }
    return WS_OK;
}

ws_status wgsl_check_limits(wgsl_compiler *compiler)
{
    WS_TRY(check_block(compiler));
    WS_TRY(check_workgroup_memory(compiler));

    uint64_t total = 0;
    WGSL_FOR_EACH (owner, &compiler->module)
        if (owner->is_used &&
            (wgsl_is_any(owner->keyword, "const fn") || wgsl_is_variable(owner, "private")))
            WS_TRY(add_thread_memory(compiler, owner, &total));
    return WS_OK;
}
