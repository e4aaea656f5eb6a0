/* Libraries, functions and function constants. */
#include "metal/double/inside.h"

#define LIBRARY_MAGIC "MTLB"

enum { ERROR_UNSUPPORTED = 1, ERROR_COMPILE = 3, ERROR_WARNING = 4, ERROR_NO_FUNCTION = 5 };

typedef struct options {
    object base;
    bool is_exact; /* Fast math is the default. */
    size_t language_version;
} options;

typedef struct library {
    object base;
    const msl_function *functions;
    uint64_t digest;
} library;

typedef struct constant {
    object base;
    const msl_constant *facts;
} constant;

typedef struct values {
    object base;
    msl_constants constants;
} values;

static void set_fast_math(SELF(options), bool is_fast)
{
    self->is_exact = !is_fast;
}

static void set_version(SELF(options), size_t version)
{
    self->language_version = version;
}

const kind options_kind = {"MTLCompileOptions", .size = sizeof(options),
                           .methods = METHODS(METHOD("setFastMathEnabled:", "v@:B", set_fast_math),
                                              METHOD("setLanguageVersion:", "v@:Q", set_version))};

static uint64_t add_to_digest(uint64_t digest, const void *bytes, size_t size)
{
    for (size_t at = 0; at < size; at++)
        digest = (digest ^ ((const unsigned char *)bytes)[at]) * 0x100000001b3;
    return digest;
}

static object *new_library(object *device, const char *text, uint64_t settings, object **error)
{
    const char *log;
    const msl_function *functions = compile_source(text, &log);
    if (!functions || *log)
        set_error(error, functions ? ERROR_WARNING : ERROR_COMPILE, log);
    if (!functions)
        return NULL;

    library *made = create(&library_kind, device);
    made->functions = functions;
    made->digest = add_to_digest(settings, text, strlen(text));
    return &made->base;
}

object *new_library_from_source(SELF(object), object *source, object *chosen, object **error)
{
    expect(source, &string_kind);
    const options *given = expect(chosen, &options_kind);
    pthread_mutex_lock(&double_lock);
    counts.fast_math = !given->is_exact;
    counts.language_version = given->language_version;
    pthread_mutex_unlock(&double_lock);

    uint64_t settings = 2 * given->language_version + given->is_exact;
    return fails(selector, error) ? NULL : new_library(self, source->bytes, settings, error);
}

object *new_library_from_data(SELF(object), object *data, object **error)
{
    expect(data, &data_kind);
    if (strncmp(data->bytes, LIBRARY_MAGIC, strlen(LIBRARY_MAGIC)) != 0)
        return set_error(error, ERROR_UNSUPPORTED, "the data is not a library");
    return fails(selector, error)
               ? NULL
               : new_library(self, (char *)data->bytes + strlen(LIBRARY_MAGIC), 0, error);
}

static object *names_of(SELF(library))
{
    object *names = autorelease(create(&array_kind, NULL));
    for (const msl_function *code = self->functions; code->name; code++)
        adopt(names, new_string(code->name));
    return names;
}

static function *new_function(SELF(library), object *name)
{
    expect(name, &string_kind);
    const msl_function *code = self->functions;
    while (code->name && strcmp(code->name, name->bytes) != 0)
        code++;
    if (!code->name)
        return NULL;

    function *made = create(&function_kind, self->base.device);
    made->code = code;
    made->digest = add_to_digest(self->digest, name->bytes, name->size);
    return made;
}

static function *new_specialised(SELF(library), object *name, values *given, object **error)
{
    expect(given, &values_kind);
    if (fails(selector, error))
        return NULL;
    function *made = new_function(self, selector, name);
    if (!made)
        return set_error(error, ERROR_NO_FUNCTION, "there is no such function");

    for (const msl_constant *wanted = made->code->constants; wanted->name; wanted++) {
        size_t type = given->constants.types[wanted->index];
        require(type || !wanted->is_required, "the constant %s has no value", wanted->name);
        require(!type || type == wanted->type, "the constant %s has another type", wanted->name);
    }
    made->constants = given->constants;
    made->is_specialised = true;
    made->digest = add_to_digest(made->digest, &made->constants, sizeof made->constants);
    return made;
}

const kind library_kind = {
    "MTLLibrary", .size = sizeof(library),
    .methods =
        METHODS(METHOD("functionNames", "@@:", names_of),
                METHOD("newFunctionWithName:", "@@:@", new_function),
                METHOD("newFunctionWithName:constantValues:error:", "@@:@@^@", new_specialised))};

static object *constants_of(SELF(function))
{
    object *by_name = autorelease(create(&dictionary_kind, NULL));
    for (const msl_constant *facts = self->code->constants; facts->name; facts++) {
        adopt(by_name, new_string(facts->name));
        ((constant *)adopt(by_name, create(&constant_kind, NULL)))->facts = facts;
    }
    return by_name;
}

GETTER(kind_of, function, size_t, self->code->kind)

const kind function_kind = {
    "MTLFunction", .size = sizeof(function),
    .methods = METHODS(METHOD("functionType", "Q@:", kind_of),
                       METHOD("functionConstantsDictionary", "@@:", constants_of))};

GETTER(index_of, constant, size_t, self->facts->index)
GETTER(type_of, constant, size_t, self->facts->type)
GETTER(is_required, constant, bool, self->facts->is_required)

const kind constant_kind = {"MTLFunctionConstant", .size = sizeof(constant),
                            .methods = METHODS(METHOD("index", "Q@:", index_of),
                                               METHOD("type", "Q@:", type_of),
                                               METHOD("required", "B@:", is_required))};

static void set_value(SELF(values), const void *value, size_t type, size_t index)
{
    /* By MTLDataType: float, half, int, uint, short, ushort, char, uchar, bool, long and ulong. */
    static const size_t sizes[] = {[3] = 4,  [16] = 2, [29] = 4, [33] = 4, [37] = 2, [41] = 2,
                                   [45] = 1, [49] = 1, [53] = 1, [81] = 8, [85] = 8};
    require(index < MSL_CONSTANTS && type < sizeof sizes / sizeof *sizes && sizes[type],
            "the double has no constant %zu of type %zu", index, type);
    memcpy(&self->constants.values[index], value, sizes[type]);
    self->constants.types[index] = type;
}

const kind values_kind = {
    "MTLFunctionConstantValues", .size = sizeof(values),
    .methods = METHODS(METHOD("setConstantValue:type:atIndex:", "v@:r^vQQ", set_value))};
