/* Work of a chosen size, for making a test object dearer through its settings. */
#pragma once

#include "kernel.h"

#define SETTING const volatile __u32

/* Reads the clock that many times. */
static __always_inline void spend(__u32 steps)
{
#pragma clang loop unroll(disable)
    for (__u32 step = 0; step < steps; step++)
        bpf_ktime_get_ns();
}
