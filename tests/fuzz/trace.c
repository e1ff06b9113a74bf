/* The text of perf script, trace-cmd report and the kernel's trace file. */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    replay_and_export(data, size);
    return 0;
}
