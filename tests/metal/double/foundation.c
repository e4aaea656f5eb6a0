/* Foundation's classes, and libdispatch's data. */
#include "metal/double/inside.h"

enum { UTF8_ENCODING = 4 };

typedef struct system_version {
    long major, minor, patch;
} system_version;

/* An error with its code, or an enumerator with its place. */
typedef struct numbered {
    object base;
    long number;
} numbered;

static object *new_bytes(const kind *of, const void *bytes, size_t size)
{
    object *self = create(of, NULL);
    self->bytes = calloc(size + 1, 1);
    require(self->bytes, "out of memory");
    memcpy(self->bytes, bytes, size);
    self->size = size;
    return self;
}

object *new_string(const char *text)
{
    return new_bytes(&string_kind, text, strlen(text));
}

static bool is_utf8(const char *text)
{
    for (const unsigned char *at = (const unsigned char *)text; *at;) {
        int length = *at < 0x80 ? 1 : __builtin_clz(~((unsigned)*at << 24));
        if (*at++ >= 0x80 && (length < 2 || length > 4))
            return false;
        while (--length)
            if ((*at++ & 0xc0) != 0x80)
                return false;
    }
    return true;
}

static object *string_with(SELF(void), const char *text, size_t encoding)
{
    require(text && encoding == UTF8_ENCODING, "a string needs text in UTF-8");
    return is_utf8(text) ? autorelease(new_string(text)) : NULL;
}

/* The text lasts no longer than the pool, whatever becomes of the string. */
GETTER(text_of, object, const char *, ((object *)autorelease(new_string(self->bytes)))->bytes)

const kind string_kind = {
    "NSString", .methods = METHODS(METHOD("+stringWithCString:encoding:", "@@:r*Q", string_with),
                                   METHOD("UTF8String", "r*@:", text_of))};

static object *array_with(SELF(void), object *item)
{
    require(item, "an array cannot hold nil");
    object *array = autorelease(create(&array_kind, NULL));
    keep(array, item);
    return array;
}

static object *item_at(SELF(object), size_t index)
{
    require(index < self->held_count, "index %zu is past an array's end", index);
    return self->held[index];
}

GETTER(count_of, object, size_t, self->held_count)

const kind array_kind = {"NSArray",
                         .methods = METHODS(METHOD("+arrayWithObject:", "@@:@", array_with),
                                            METHOD("count", "Q@:", count_of),
                                            METHOD("objectAtIndex:", "@@:Q", item_at))};

/* A dictionary holds each key, and then its value. */
static object *value_for(SELF(object), object *key)
{
    expect(key, &string_kind);
    for (size_t index = 0; index < self->held_count; index += 2)
        if (strcmp(self->held[index]->bytes, key->bytes) == 0)
            return self->held[index + 1];
    return NULL;
}

static object *keys_of(SELF(object))
{
    object *keys = autorelease(create(&enumerator_kind, NULL));
    for (size_t index = 0; index < self->held_count; index += 2)
        keep(keys, self->held[index]);
    return keys;
}

const kind dictionary_kind = {"NSDictionary",
                              .methods = METHODS(METHOD("keyEnumerator", "@@:", keys_of),
                                                 METHOD("objectForKey:", "@@:@", value_for))};

GETTER(next_of, numbered, object *,
       (size_t)self->number < self->base.held_count ? self->base.held[self->number++] : NULL)

const kind enumerator_kind = {"NSEnumerator", .size = sizeof(numbered),
                              .methods = METHODS(METHOD("nextObject", "@@:", next_of))};

void *set_error(object **error, long code, const char *text)
{
    if (error) {
        numbered *made = autorelease(create(&error_kind, NULL));
        made->number = code;
        adopt(made, new_string(text));
        *error = &made->base;
    }
    return NULL;
}

GETTER(code_of, numbered, long, self->number)
GETTER(description_of, object, object *, self->held[0])

const kind error_kind = {"NSError", .size = sizeof(numbered),
                         .methods = METHODS(METHOD("code", "q@:", code_of),
                                            METHOD("localizedDescription", "@@:", description_of))};

static object *url_with(SELF(void), object *path)
{
    expect(path, &string_kind);
    return fails(selector, NULL) ? NULL
                                 : autorelease(new_bytes(&url_kind, path->bytes, path->size));
}

const kind url_kind = {"NSURL", .methods = METHODS(METHOD("+fileURLWithPath:", "@@:@", url_with))};

GETTER(process, void, object *, autorelease(create(&process_kind, NULL)))

static object *version_of(SELF(object))
{
    char text[64];
    snprintf(text, sizeof text, "Version %ld.0 (Build 1A1)", setting("METAL_DOUBLE_MACOS", 15));
    return autorelease(new_string(text));
}

static bool is_at_least(SELF(object), system_version wanted)
{
    require(!wanted.minor && !wanted.patch, "the double knows only major versions");
    return setting("METAL_DOUBLE_MACOS", 15) >= wanted.major;
}

const kind process_kind = {
    "NSProcessInfo",
    .methods = METHODS(METHOD("+processInfo", "@@:", process),
                       METHOD("operatingSystemVersionString", "@@:", version_of),
                       METHOD("isOperatingSystemAtLeastVersion:", "B@:{?=qqq}", is_at_least))};

const kind data_kind = {.name = "OS_dispatch_data"};

DOUBLE_API object *dispatch_data_create(const void *bytes, size_t size, void *queue, void *block);
object *dispatch_data_create(const void *bytes, size_t size, void *queue, void *block)
{
    require(!queue && !block, "the double knows only the destructor that copies");
    return fails(sel_registerName("dispatch_data_create"), NULL)
               ? NULL
               : new_bytes(&data_kind, bytes, size);
}

DOUBLE_API void dispatch_release(object *data);
void dispatch_release(object *data)
{
    release(expect(data, &data_kind));
}
