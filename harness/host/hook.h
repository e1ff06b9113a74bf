/* Where a BPF program attaches, as the name of its section says. */
#pragma once

#include "base/pool.h"

/* For an object's perf_event programs, on cpu-clock. It is prime, so as not to beat with the tick.
 */
#define SAMPLES_PER_S 997

/* Of two kinds that serve one event, the earlier is preferred and costs no more to call. */
enum hook_kind {
    HOOK_TP_BTF,
    HOOK_RAW_TP,
    HOOK_FENTRY,
    HOOK_FEXIT,
    HOOK_TRACEPOINT,
    HOOK_KPROBE,
    HOOK_KRETPROBE,
    HOOK_SAMPLE, /* of a perf event */
    HOOK_NONE,   /* the section names nothing that the harness may attach to */
};

struct hook {
    enum hook_kind kind;
    const char *event;    /* the tracepoint or function; points into the section's name */
    const char *why_none; /* for HOOK_NONE */
};

struct hook hook_of(const char *section);
/* Whether both fire on the same event, by whatever kind of attachment. */
bool hook_same_event(struct hook left, struct hook right);
bool hook_is_raw(struct hook hook);
bool hook_is_switch(struct hook hook);
/* Whether attaching it sends every system call down the kernel's slower, traced path. */
bool hook_is_syscall(struct hook hook);
/* Whether calling a program this way takes time that it would not take the other way. */
bool hook_is_dearer(struct hook hook, struct hook other);
