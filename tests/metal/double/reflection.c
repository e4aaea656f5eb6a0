/* What a pipeline tells of its arguments. */
#include "metal/double/inside.h"

enum { TYPE_STRUCT = 1 };

typedef struct part {
    object base;
    const msl_argument *argument;
    const msl_member *member;
    object *inner;
} part;

static part *new_part(const kind *of, object *inner)
{
    part *made = create(of, NULL);
    made->inner = adopt(made, inner);
    return made;
}

static object *new_struct(const msl_member *members)
{
    object *list = create(&array_kind, NULL);
    for (const msl_member *member = members; member->name; member++)
        ((part *)adopt(list, new_part(&member_kind, NULL)))->member = member;
    return &new_part(&struct_kind, list)->base;
}

/* In the order of their declaration, which need not be that of their indices. */
object *new_reflection(const msl_function *code, bool has_types)
{
    object *list = create(&array_kind, NULL);
    for (const msl_argument *argument = code->arguments; argument->name; argument++) {
        bool is_buffer = argument->kind == BINDING_BUFFER;
        bool is_struct = is_buffer && has_types && argument->type == TYPE_STRUCT;
        part *binding = adopt(list, new_part(is_buffer ? &buffer_binding_kind : &binding_kind,
                                             is_struct ? new_struct(argument->members) : NULL));
        binding->argument = argument;
    }
    return &new_part(&reflection_kind, list)->base;
}

GETTER(inner_of, part, object *, self->inner)
GETTER(name_of, part, object *, autorelease(new_string(self->argument->name)))
GETTER(kind_of, part, long, self->argument->kind)
GETTER(index_of, part, size_t, self->argument->index)
GETTER(access_of, part, size_t, !self->argument->is_read_only)
GETTER(is_used, part, bool, self->argument->is_used)
GETTER(is_argument, part, bool, true)
GETTER(alignment_of, part, size_t, self->argument->alignment)
GETTER(size_of, part, size_t, self->argument->size)
GETTER(type_of, part, size_t, self->argument->type)
GETTER(member_offset, part, size_t, self->member->offset)
GETTER(member_type, part, size_t, self->member->type)

const kind reflection_kind = {"MTLComputePipelineReflection", .size = sizeof(part),
                              .methods = METHODS(METHOD("bindings", "@@:", inner_of))};

const kind binding_kind = {
    "MTLBinding", .size = sizeof(part),
    .methods = METHODS(METHOD("name", "@@:", name_of), METHOD("type", "q@:", kind_of),
                       METHOD("index", "Q@:", index_of), METHOD("access", "Q@:", access_of),
                       METHOD("isUsed", "B@:", is_used), METHOD("isArgument", "B@:", is_argument))};

const kind buffer_binding_kind = {"MTLBufferBinding", &binding_kind, sizeof(part),
                                  .methods = METHODS(METHOD("bufferAlignment", "Q@:", alignment_of),
                                                     METHOD("bufferDataSize", "Q@:", size_of),
                                                     METHOD("bufferDataType", "Q@:", type_of),
                                                     METHOD("bufferStructType", "@@:", inner_of))};

const kind struct_kind = {"MTLStructType", .size = sizeof(part),
                          .methods = METHODS(METHOD("members", "@@:", inner_of))};

const kind member_kind = {"MTLStructMember", .size = sizeof(part),
                          .methods = METHODS(METHOD("offset", "Q@:", member_offset),
                                             METHOD("dataType", "Q@:", member_type))};
