/* Objective-C from C. Each row of messages.h becomes a typed function, ws_mtl_NAME(receiver, ...).
 *
 * Messages are sent only inside an autorelease pool. Each function in the back end's table, and
 * each turn of a stream's thread, opens its own, because the program's thread may have none. */
#ifndef WS_BACKEND_METAL_RUNTIME_H
#define WS_BACKEND_METAL_RUNTIME_H

#include "backend/drivers.h"
#include "backend/metal/messages.h"
#include "base/status.h"

typedef const struct ws_objc_selector *ws_selector;
typedef void (*ws_method)(void);

typedef struct ws_metal_runtime {
#define WS_SELECTOR_FIELD(owner, selector, name, ...) ws_selector name;
#define WS_CLASS_FIELD(name) ws_id name;
    struct {
        WS_METAL_MESSAGES(WS_SELECTOR_FIELD)
    } selectors;
    WS_METAL_CLASSES(WS_CLASS_FIELD)

#ifdef __APPLE__
    ws_method send;
#else
    ws_method (*look_up)(ws_id receiver, ws_selector selector);
#endif
    void *(*open_pool)(void);
    void (*close_pool)(void *pool);
    ws_id (*copy_devices)(void);
    /* With no queue and no destructor, it copies the bytes. */
    ws_id (*create_data)(const void *bytes, size_t size, void *queue, void *destructor);
    void (*release_data)(ws_id data);
} ws_metal_runtime;

/* Valid after ws_metal_load has succeeded. */
extern ws_metal_runtime ws_metal;

/* Loads Metal, once. WS_UNAVAILABLE says what is missing. */
ws_status ws_metal_load(void);

/* Apple's objc_msgSend jumps to the method with the registers as they are, so it is called as if it
 * were the method. On arm64 that holds for struct results too. GNU's runtime gives the method. */
static inline ws_method ws_metal_method(ws_id receiver, ws_selector selector)
{
#ifdef __APPLE__
    (void)receiver, (void)selector;
    return ws_metal.send;
#else
    return ws_metal.look_up(receiver, selector);
#endif
}

/* EACH(F, result, A, B) is F(A, a) F(B, b). */
#define WS_EACH_0(F, R)
#define WS_EACH_1(F, R, A) F(A, a)
#define WS_EACH_2(F, R, A, B) F(A, a) F(B, b)
#define WS_EACH_3(F, R, A, B, C) F(A, a) F(B, b) F(C, c)
#define WS_EACH_4(F, R, A, B, C, D) F(A, a) F(B, b) F(C, c) F(D, d)
#define WS_EACH_5(F, R, A, B, C, D, E) F(A, a) F(B, b) F(C, c) F(D, d) F(E, e)
#define WS_SEVENTH(r, a, b, c, d, e, seventh, ...) seventh
#define WS_EACH(F, ...)                                                                            \
    WS_SEVENTH(__VA_ARGS__, WS_EACH_5, WS_EACH_4, WS_EACH_3, WS_EACH_2, WS_EACH_1, WS_EACH_0, )    \
    (F, __VA_ARGS__)

#define WS_RESULT(result, ...) result
#define WS_PARAMETER(type, name) , type name
#define WS_ARGUMENT(type, name) , name

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types. */
#define WS_DEFINE_SENDER(owner, selector, name, ...)                                               \
    static inline WS_RESULT(__VA_ARGS__, )                                                         \
        ws_mtl_##name(ws_id receiver WS_EACH(WS_PARAMETER, __VA_ARGS__))                           \
    {                                                                                              \
        typedef WS_RESULT(__VA_ARGS__, )                                                           \
            typed(ws_id, ws_selector WS_EACH(WS_PARAMETER, __VA_ARGS__));                          \
        typed *method = (typed *)ws_metal_method(receiver, ws_metal.selectors.name);               \
        return method(receiver, ws_metal.selectors.name WS_EACH(WS_ARGUMENT, __VA_ARGS__));        \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

WS_METAL_MESSAGES(WS_DEFINE_SENDER)

/* Opens a pool of its own, and accepts nil. */
void ws_metal_release(ws_id object);

/* An instance that the caller owns. */
ws_status ws_metal_create(ws_id class, ws_id *object);

/* Autoreleased. WS_BAD_INPUT, naming `what`, unless the text is UTF-8. */
ws_status ws_metal_string(const char *text, const char *what, ws_id *string);

/* Both last until the pool ends, and accept nil: Metal does not explain every failure. */
const char *ws_metal_text(ws_id string);
const char *ws_metal_reason(ws_id error);

/* Nanoseconds on the clock that Metal's times are on. */
uint64_t ws_metal_now(void);

#endif
