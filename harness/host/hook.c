#include "host/hook.h"

#include "base/text.h"

#include <string.h>

#define NEEDS(target) HOOK_NONE, "it needs a target: " target
#define RUN_BY_LOADER HOOK_NONE, "it runs only when its own loader calls it"
#define INTERVENES HOOK_NONE, "it could change what the kernel does"

/* By the first word of a section's name. */
static const struct {
    const char *word;
    enum hook_kind kind;
    const char *why_none;
} kinds[] = {
    {"tp_btf", HOOK_TP_BTF, NULL},
    {"raw_tp", HOOK_RAW_TP, NULL},
    {"raw_tracepoint", HOOK_RAW_TP, NULL},
    {"tp", HOOK_TRACEPOINT, NULL},
    {"tracepoint", HOOK_TRACEPOINT, NULL},
    {"fentry", HOOK_FENTRY, NULL},
    {"fexit", HOOK_FEXIT, NULL},
    {"kprobe", HOOK_KPROBE, NULL},
    {"ksyscall", HOOK_KPROBE, NULL},
    {"kretprobe", HOOK_KRETPROBE, NULL},
    {"kretsyscall", HOOK_KRETPROBE, NULL},
    {"xdp", NEEDS("a network device")},
    {"tc", NEEDS("a network device")},
    {"tcx", NEEDS("a network device")},
    {"classifier", NEEDS("a network device")},
    {"action", NEEDS("a network device")},
    {"socket", NEEDS("a socket")},
    {"uprobe", NEEDS("a binary")},
    {"uretprobe", NEEDS("a binary")},
    {"usdt", NEEDS("a binary")},
    {"cgroup", NEEDS("a cgroup")},
    {"cgroup_skb", NEEDS("a cgroup")},
    {"sockops", NEEDS("a cgroup")},
    {"iter", RUN_BY_LOADER},
    {"syscall", RUN_BY_LOADER},
    {"lsm", INTERVENES},
    {"fmod_ret", INTERVENES},
    {"struct_ops", INTERVENES},
};

struct hook hook_of(const char *section)
{
    size_t length = strcspn(section, "./");
    const char *slash = strrchr(section, '/');
    if (text_starts(section, "perf_event") && length == strlen("perf_event"))
        return (struct hook){HOOK_SAMPLE, "cpu-clock", NULL};

    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (strlen(kinds[i].word) != length || !text_starts(section, kinds[i].word))
            continue;
        if (kinds[i].kind == HOOK_NONE)
            return (struct hook){HOOK_NONE, NULL, kinds[i].why_none};
        if (slash && slash[1])
            return (struct hook){kinds[i].kind, slash + 1, NULL};
    }
    return (struct hook){HOOK_NONE, NULL,
                         "its section names no hook, and no tail call leads to it"};
}

bool hook_same_event(struct hook left, struct hook right)
{
    enum { TRACEPOINT = 1, ENTRY, RETURN, SAMPLE };
    static const int moments[HOOK_NONE + 1] = {
        [HOOK_TP_BTF] = TRACEPOINT, [HOOK_RAW_TP] = TRACEPOINT, [HOOK_TRACEPOINT] = TRACEPOINT,
        [HOOK_FENTRY] = ENTRY,      [HOOK_KPROBE] = ENTRY,      [HOOK_FEXIT] = RETURN,
        [HOOK_KRETPROBE] = RETURN,  [HOOK_SAMPLE] = SAMPLE};
    return moments[left.kind] == moments[right.kind] && text_equal(left.event, right.event);
}

bool hook_is_raw(struct hook hook)
{
    return hook.kind == HOOK_TP_BTF || hook.kind == HOOK_RAW_TP;
}

bool hook_is_switch(struct hook hook)
{
    return hook_same_event(hook, (struct hook){HOOK_TP_BTF, "sched_switch", NULL});
}

bool hook_is_syscall(struct hook hook)
{
    return (hook_is_raw(hook) || hook.kind == HOOK_TRACEPOINT) &&
           (text_starts(hook.event, "sys_enter") || text_starts(hook.event, "sys_exit"));
}

bool hook_is_dearer(struct hook hook, struct hook other)
{
    return hook.kind > other.kind && !hook_is_raw(hook);
}
