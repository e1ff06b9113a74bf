/* What is known of the kernel's helpers: how each reports failure, and which wake a reader. */
#pragma once

#include "base/pool.h"

#include <linux/bpf.h>

/* How a call says that it failed. */
enum failure_sign {
    SIGN_NONE,
    SIGN_NULL,     /* it returns a pointer, or NULL */
    SIGN_NONZERO,  /* 0, or a negative error */
    SIGN_NEGATIVE, /* a length or an id, or a negative error */
};

struct helper {
    enum failure_sign sign;
    bool stores;    /* so a record is lost if it fails */
    int wake_flags; /* the register with a ring buffer's wake-up flags; else 0 */
    bool may_wake;  /* a reader, whatever its arguments */
};

/* All zero for any other instruction, a kfunc's call included. */
struct helper helper_called_by(const struct bpf_insn *insn);
/* Such as "bpf_ktime_get_ns", or "helper 250" for one that is newer than this build. */
const char *helper_name(struct pool *pool, int32_t number);
