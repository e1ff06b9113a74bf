/* Scenario files, and with them durations, fractions, CPU lists, events and variant specs. */
#include "fuzz.h"
#include "scenario/load.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    SCOPED_POOL(pool);
    struct surroundings surroundings = {{(int[]){0, 1, 5}, 3, 0}, 1, false};
    struct scenario scenario;
    struct error err;
    if (scenario_parse(pool, "fuzz.yaml", "/nonexistent", (struct bytes){(char *)data, size},
                       &surroundings, &scenario, &err) &&
        scenario_settle(pool, &scenario, &err))
        scenario_resolved(pool, &scenario);
    return 0;
}
