/* A program of 210,000 basic blocks. With counts added it is over the kernel's million
 * instructions. */
#include "kernel.h"

SEC("raw_tp/sched_switch")
__attribute__((naked)) int too_long(void)
{
    /* The clock is never 0, so the long part never runs. */
    __asm__ volatile("call 5\n" /* bpf_ktime_get_ns */
                     "if r0 == 0 goto 1f\n"
                     "r0 = 0\n"
                     "exit\n"
                     "1: r0 = 0\n"
                     ".rept 210000\n"
                     "if r0 != 0 goto +0\n"
                     ".endr\n"
                     "exit\n");
}
