/*
 * Passes on power:cpu_frequency. As a raw tracepoint program it can also be run on supplied
 * input.
 */
#include "failures.h"
#include "observers/observer_abi.h"

DEFINE_RING(sm_changes);

SEC("raw_tp/cpu_frequency")
int BPF_PROG(sm_frequency, unsigned int khz, unsigned int cpu)
{
    struct frequency_change change = {bpf_ktime_get_ns(), cpu, khz};
    send_record(&sm_changes, &change, sizeof change);
    return 0;
}
