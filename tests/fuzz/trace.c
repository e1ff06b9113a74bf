/* A tracer's text, and Perfetto's protobuf. */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    replay_and_export(data, size);
    return 0;
}
