/* A seed for a random program, then changes to its bytes: two for the place and one for the value.
 */
#include "../bytecode/trial.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    SCOPED_POOL(pool);
    uint64_t seed = 0;
    bool ran = false;
    if (size < sizeof seed)
        return 0;
    memcpy(&seed, data, sizeof seed);
    code_list code = random_program(pool, seed, WITH_SIGNS, NULL);
    for (size_t at = sizeof seed; at + 3 <= size; at += 3)
        ((uint8_t *)code
             .items)[(size_t)(data[at] | data[at + 1] << 8) % (code.count * sizeof *code.items)] =
            data[at + 2];
    const char *fault = rewriting_fault(code, RANDOM_STACK_BYTES, seed, &ran);
    if (fault) {
        fprintf(stderr, "once rewritten, %s\n", fault);
        abort();
    }
    return 0;
}
