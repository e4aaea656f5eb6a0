#include <warmstart/base.h>

#define QUOTE(token) #token
#define TEXT(macro) QUOTE(macro)

const char *ws_version(void)
{
    return TEXT(WS_VERSION_MAJOR) "." TEXT(WS_VERSION_MINOR) "." TEXT(WS_VERSION_PATCH);
}
