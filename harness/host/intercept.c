#include "host/intercept.h"

#include "host/hook.h"
#include "host/loader.h"

#include <stdlib.h>
#include <string.h>

struct interception {
    interceptor *change;
    void *context;
    LIST(int) handlers;
};

static int prepare(struct bpf_program *program, struct bpf_prog_load_opts *options, long cookie)
{
    const struct interception *interception = (const struct interception *)cookie;
    if (strstr(bpf_program__section_name(program), ".s/"))
        options->prog_flags |= BPF_F_SLEEPABLE;
    interception->change(interception->context, program, options);
    return 0;
}

static void stop_intercepting(void *argument)
{
    const struct interception *interception = argument;
    EACH(handler, interception->handlers)
        libbpf_unregister_prog_handler(*handler);
}

/* libbpf before 1.3 frees its list of handlers twice once the list has been empty. */
static void keep_one_handler(void)
{
    static int kept;
    if (kept <= 0)
        kept = libbpf_register_prog_handler("switchmark_unused", BPF_PROG_TYPE_UNSPEC, 0, NULL);
}

bool intercept_sections(struct pool *pool, text_list sections, interceptor *change, void *context,
                        struct error *err)
{
    struct interception *interception = NEW(pool, struct interception);
    *interception = (struct interception){change, context, {0}};
    LIBBPF_OPTS(libbpf_prog_handler_opts, options, .cookie = (long)interception,
                .prog_prepare_load_fn = prepare);
    keep_one_handler();
    pool_defer(pool, stop_intercepting, interception);
    EACH(section, sections) {
        enum bpf_prog_type type = BPF_PROG_TYPE_UNSPEC;
        enum bpf_attach_type attach_type = 0;
        int handler = libbpf_prog_type_by_name(*section, &type, &attach_type) == 0
                          ? libbpf_register_prog_handler(*section, type, attach_type, &options)
                          : -1;
        if (handler < 0)
            return FAIL(err, "libbpf cannot hand over the section %s", *section);
        PUSH(pool, interception->handlers, handler);
    }
    return true;
}

bool intercept_aim(struct bpf_program *program, struct error *err)
{
    const char *event = hook_of(bpf_program__section_name(program)).event;
    return bpf_program__type(program) != BPF_PROG_TYPE_TRACING || !event ||
           bpf_program__set_attach_target(program, 0, event) == 0 ||
           FAIL(err, "this kernel has no %s: %m", event);
}

/* "NAME", "NAME+OFFSET", a system call, or a pattern for many functions. */
static struct bpf_link *attach_kprobe(struct bpf_program *program, struct hook hook)
{
    SCOPED_POOL(pool);
    const char *section = bpf_program__section_name(program);
    const char *plus = strchr(hook.event, '+');
    bool on_return = hook.kind == HOOK_KRETPROBE;
    LIBBPF_OPTS(bpf_kprobe_multi_opts, many, .retprobe = on_return);
    LIBBPF_OPTS(bpf_ksyscall_opts, system_call, .retprobe = on_return);
    LIBBPF_OPTS(bpf_kprobe_opts, one, .retprobe = on_return,
                .offset = plus ? strtoul(plus + 1, NULL, 0) : 0);
    if (strstr(section, ".multi/"))
        return bpf_program__attach_kprobe_multi_opts(program, hook.event, &many);
    if (strstr(section, "syscall/"))
        return bpf_program__attach_ksyscall(program, hook.event, &system_call);
    return bpf_program__attach_kprobe_opts(
        program, pool_printf(pool, "%.*s", (int)strcspn(hook.event, "+"), hook.event), &one);
}

bool intercept_attach(struct pool *pool, struct bpf_program *program, struct error *err)
{
    struct hook hook = hook_of(bpf_program__section_name(program));
    switch (hook.kind) {
    case HOOK_TRACEPOINT:
        return loader_attach(pool, program, err);
    case HOOK_RAW_TP:
        return loader_keep_link(pool, bpf_program__attach_raw_tracepoint(program, hook.event),
                                program, err);
    case HOOK_KPROBE:
    case HOOK_KRETPROBE:
        return loader_keep_link(pool, attach_kprobe(program, hook), program, err);
    default:
        return loader_keep_link(pool, bpf_program__attach_trace(program), program, err);
    }
}
