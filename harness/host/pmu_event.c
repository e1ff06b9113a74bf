#include "host/pmu_event.h"

#include "base/file.h"
#include "base/parse.h"
#include "base/text.h"
#include "host/cpus.h"
#include "host/sysfs.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define CONFIG_FIELD "config:"

/* A term's format lists the bits that take its value, lowest first, as in "config:0-7,32-35". */
static bool add_term(const char *device, const char *term, uint64_t *config, struct error *err)
{
    SCOPED_POOL(pool);
    text_list sides = parse_split(pool, term, '=');
    const char *format = file_text(pool, pool_printf(pool, "%s/format/%s", device, sides.items[0]));
    const char *number = sides.count > 1 ? sides.items[1] : "1";
    char *end = NULL;
    uint64_t value = strtoull(number, &end, 0);
    cpu_list bits = {0};
    if (!format && text_equal(sides.items[0], "event"))
        format = CONFIG_FIELD "0-63";
    if (!format)
        return REJECT(err, "its PMU has no event or term \"%s\"", sides.items[0]);
    if (sides.count > 2 || end == number || *end)
        return REJECT(err, "\"%s\" is not TERM=NUMBER", term);
    if (!text_starts(format, CONFIG_FIELD) ||
        !cpus_parse(pool, format + strlen(CONFIG_FIELD), &bits, err))
        return REJECT(err, "the term %s takes an extra register, which is not supported",
                      sides.items[0]);
    EACH(bit, bits) {
        *config |= *bit < 64 ? (value & 1) << *bit : 0;
        value >>= 1;
    }
    return !value || REJECT(err, "%s does not fit in %zu bits", term, bits.count);
}

bool pmu_event_parse(const char *name, struct event *event, struct error *err)
{
    SCOPED_POOL(pool);
    text_list parts = parse_split(pool, name, '/');
    const char *device =
        sysfs_path(pool, pool_printf(pool, "bus/event_source/devices/%s", parts.items[0]));
    double type = file_number(pool_printf(pool, "%s/type", device), NULL);
    const char *named = file_text(pool, pool_printf(pool, "%s/events/%s", device, parts.items[1]));
    if (isnan(type) || (!named && !strchr(parts.items[1], '=')))
        return REJECT(err, "this host has no event \"%s\"", name);
    if (parts.count > 3 || (parts.count == 3 && *parts.items[2]))
        return REJECT(err, "event \"%s\": nothing may follow the last slash", name);
    text_list terms = parse_split(pool, named ? named : parts.items[1], ',');
    *event = (struct event){name, (uint32_t)type, 0, TRUTH_EXACT};
    EACH(term, terms)
        if (!add_term(device, *term, &event->config, err))
            return CONTEXT(err, "event \"%s\"", name);
    return true;
}
