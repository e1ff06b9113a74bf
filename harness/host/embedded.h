/* Puts a compiled BPF object into the program. The build makes a NAME.bytes.h for each. */
#pragma once

#include <stddef.h>

/* Defines NAME_object_bytes(). The symbols are local, so several files may embed one object. */
#define EMBED_OBJECT(name, path)                                                                   \
    __asm__(".pushsection .rodata\n.balign 8\n" #name "_object_start:\n.incbin \"" path            \
            "\"\n" #name "_object_end:\n.popsection");                                             \
    extern const char name##_object_start[] __attribute__((visibility("hidden")));                 \
    extern const char name##_object_end[] __attribute__((visibility("hidden")));                   \
    static inline const void *name##_object_bytes(size_t *size)                                    \
    {                                                                                              \
        *size = (size_t)name##_object_end - (size_t)name##_object_start;                           \
        return name##_object_start;                                                                \
    }
