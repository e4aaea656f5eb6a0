/* NSObject, autorelease pools, and the checks on every message. */
#include <dlfcn.h>
#include <objc/message.h>
#include <stdarg.h>
#include <unistd.h>

#include "metal/double/inside.h"

typedef struct pool {
    struct pool *outer;
    object owner;
} pool;

static const kind root_kind;

/* Parents come first. */
static const kind *const kinds[] = {&root_kind,
                                    &string_kind,
                                    &array_kind,
                                    &dictionary_kind,
                                    &enumerator_kind,
                                    &error_kind,
                                    &url_kind,
                                    &process_kind,
                                    &data_kind,
                                    &device_kind,
                                    &resource_kind,
                                    &buffer_kind,
                                    &event_kind,
                                    &options_kind,
                                    &library_kind,
                                    &function_kind,
                                    &constant_kind,
                                    &values_kind,
                                    &descriptor_kind,
                                    &pipeline_kind,
                                    &archive_descriptor_kind,
                                    &archive_kind,
                                    &reflection_kind,
                                    &binding_kind,
                                    &buffer_binding_kind,
                                    &struct_kind,
                                    &member_kind,
                                    &queue_kind,
                                    &commands_kind,
                                    &encoder_kind,
                                    &compute_kind,
                                    &blit_kind};
enum { KIND_COUNT = sizeof kinds / sizeof(const kind *) };

static _Thread_local pool *innermost;
static object *newest;
static IMP (*runtime_look_up)(id receiver, SEL selector);

void reject(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "Metal double: ");
    vfprintf(stderr, format, arguments);
    fprintf(stderr, "\n");
    va_end(arguments);
    abort();
}

void *create(const kind *of, object *device)
{
    object *self = calloc(1, of->size ? of->size : sizeof *self);
    require(self, "out of memory");
    *self = (object){.isa = objc_getClass(of->name), .kind = of, .references = 1, .device = device};
    keep(self, device);

    pthread_mutex_lock(&double_lock);
    self->older = newest;
    newest = self;
    counts.objects++;
    pthread_mutex_unlock(&double_lock);
    return self;
}

void *retain(void *instance)
{
    object *self = instance;
    if (self)
        require(self->references++ > 0, "a %s that is gone was retained", self->kind->name);
    return self;
}

/* NOLINTBEGIN(misc-no-recursion): objects hold each other only a few deep. */
static void release_held(object *self)
{
    for (size_t index = 0; index < self->held_count; index++)
        release(self->held[index]);
    free(self->held);
}

void release(void *instance)
{
    object *self = instance;
    long before = self ? self->references-- : 2;
    require(before > 0, "a %s was released too often", self->kind->name);
    if (before > 1)
        return;

    if (self->kind->finish)
        self->kind->finish(self);
    release_held(self);
    free(self->bytes);

    pthread_mutex_lock(&double_lock);
    counts.objects--;
    pthread_cond_broadcast(&double_changed);
    pthread_mutex_unlock(&double_lock);
}
/* NOLINTEND(misc-no-recursion) */

void *adopt(void *owner, void *instance)
{
    object *self = owner;
    if (instance) {
        object **grown = realloc(self->held, (self->held_count + 1) * sizeof(object *));
        require(grown, "out of memory");
        self->held = grown;
        self->held[self->held_count++] = instance;
    }
    return instance;
}

void *keep(void *owner, void *instance)
{
    return adopt(owner, retain(instance));
}

void *autorelease(void *instance)
{
    require(innermost, "an object was autoreleased with no pool");
    return adopt(&innermost->owner, instance);
}

void *expect(void *instance, const kind *of)
{
    const object *self = instance;
    require(self, "nil was passed for a %s", of->name);
    require(self->references > 0, "a %s that is gone was passed", self->kind->name);
    require(self->kind == of, "a %s was passed for a %s", self->kind->name, of->name);
    return instance;
}

DOUBLE_API void *objc_autoreleasePoolPush(void);
void *objc_autoreleasePoolPush(void)
{
    pool *self = calloc(1, sizeof *self);
    require(self, "out of memory");
    self->outer = innermost;
    return innermost = self;
}

DOUBLE_API void objc_autoreleasePoolPop(void *token);
void objc_autoreleasePoolPop(void *token)
{
    pool *self = token;
    require(self && self == innermost, "a pool was closed that is not this thread's innermost");
    release_held(&self->owner);
    innermost = self->outer;
    free(self);
}

/* Found ahead of the runtime's own. On a Mac, a message to nil would give 0 and hide the mistake.
 */
DOUBLE_API IMP objc_msg_lookup(id receiver, SEL selector)
{
    const char *name = sel_getName(selector);
    require(receiver, "%s was sent to nil", name);
    require(innermost, "%s was sent with no autorelease pool", name);

    Class class = object_getClass(receiver);
    require(class_isMetaClass(class) || ((object *)receiver)->references > 0,
            "%s was sent to a %s that is gone", name, class_getName(class));
    require(class_getInstanceMethod(class, selector), "%s does not know %s", class_getName(class),
            name);
    return runtime_look_up(receiver, selector);
}

static object *allocate(Class class, SEL selector)
{
    size_t index = 0;
    while (strcmp(kinds[index]->name, class_getName(class)) != 0)
        index++;
    return fails(selector, NULL) ? NULL : create(kinds[index], NULL);
}

GETTER(initialise, object, object *, self)
GETTER(retain_self, object, object *, retain(self))

static void release_self(SELF(object))
{
    release(self);
}

static const kind root_kind = {
    "NSObject", .methods = METHODS(
                    METHOD("+alloc", "@@:", allocate), METHOD("init", "@@:", initialise),
                    METHOD("retain", "@@:", retain_self), METHOD("release", "v@:", release_self))};

static void register_kind(const kind *of)
{
    const kind *parent = of->parent ? of->parent : &root_kind;
    Class class =
        objc_allocateClassPair(of == &root_kind ? Nil : objc_getClass(parent->name), of->name, 0);
    for (const method *item = of->methods; item && item->selector; item++) {
        bool is_for_class = *item->selector == '+';
        require(class_addMethod(is_for_class ? object_getClass((id) class) : class,
                                sel_registerName(item->selector + is_for_class),
                                (IMP)item->function, item->encoding),
                "cannot add %s", item->selector);
    }
    objc_registerClassPair(class);
}

const char *double_encoding(const char *class_name, const char *selector)
{
    Class class = objc_getClass(class_name);
    Method found = class_getInstanceMethod(class, sel_registerName(selector));
    found = found ? found : class_getClassMethod(class, sel_registerName(selector));
    return found ? method_getTypeEncoding(found) : NULL;
}

__attribute__((constructor)) static void start(void)
{
    void *address = dlsym(RTLD_NEXT, "objc_msg_lookup");
    require(address, "there is no Objective-C runtime");
    memcpy(&runtime_look_up, &address, sizeof address);
    for (size_t index = 0; index < KIND_COUNT; index++)
        register_kind(kinds[index]);
}

__attribute__((destructor)) static void check_for_leaks(void)
{
    require(!innermost, "a pool is still open at exit");
    if (double_settles_at(0))
        return;

    pthread_mutex_lock(&double_lock);
    for (const object *item = newest; item; item = item->older)
        if (item->references > 0)
            fprintf(stderr, "Metal double: a %s has leaked\n", item->kind->name);
    _exit(EXIT_FAILURE);
}
