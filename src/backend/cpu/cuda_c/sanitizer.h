/* Whether the library is built with AddressSanitizer. Kernels then are too. */
#ifndef WS_CUDA_C_SANITIZER_H
#define WS_CUDA_C_SANITIZER_H

#if defined(__SANITIZE_ADDRESS__)
#define WS_ADDRESS_SANITIZER 1
#elif defined(__has_feature)
#define WS_ADDRESS_SANITIZER __has_feature(address_sanitizer)
#else
#define WS_ADDRESS_SANITIZER 0
#endif

#if WS_ADDRESS_SANITIZER
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(address, size) ((void)(address), (void)(size))
#define ASAN_UNPOISON_MEMORY_REGION(address, size) ((void)(address), (void)(size))
#endif

#endif
