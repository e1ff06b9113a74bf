#include "host/energy.h"

#include "base/file.h"
#include "base/text.h"
#include "host/sysfs.h"

#include <math.h>
#include <string.h>

struct package {
    const char *path;
    double range_uj;
    double last_uj;
};

struct energy_meter {
    LIST(struct package) packages;
    double total_uj;
};

/*
 * Early 6.10 and 6.11 kernels give an AMD package a zone for each die, and each counts the whole
 * package. Intel's dies are metered apart. The vendors are numbered as in the kernel: 9 is Hygon.
 */
static bool repeats_its_package(struct pool *pool, const char *zone_name)
{
    const char *cpu = file_text(pool, sysfs_path(pool, "devices/system/cpu/modalias"));
    const char *die = strstr(zone_name, "-die-");
    return die && !text_equal(die, "-die-0") && cpu &&
           (strstr(cpu, ",ven0002") || strstr(cpu, ",ven0009"));
}

struct energy_meter *energy_meter_open(struct pool *pool)
{
    struct energy_meter *meter = NEW(pool, struct energy_meter);
    /* AMD's zones have this name too. Other zones repeat what a package counts. */
    text_list zones = file_glob(pool, sysfs_path(pool, "class/powercap/intel-rapl:*"));
    EACH(zone, zones) {
        const char *name = file_text(pool, pool_printf(pool, "%s/name", *zone));
        if (!name || !text_starts(name, "package-") || repeats_its_package(pool, name))
            continue;
        struct package package = {.path = pool_printf(pool, "%s/energy_uj", *zone)};
        package.range_uj = file_number(pool_printf(pool, "%s/max_energy_range_uj", *zone), NULL);
        package.last_uj = file_number(package.path, NULL);
        if (isnan(package.range_uj) || isnan(package.last_uj))
            return NULL;
        PUSH(pool, meter->packages, package);
    }
    return meter->packages.count ? meter : NULL;
}

double energy_meter_joules(struct energy_meter *meter)
{
    EACH(package, meter->packages) {
        double now_uj = file_number(package->path, NULL);
        meter->total_uj +=
            now_uj - package->last_uj + (now_uj < package->last_uj ? package->range_uj : 0);
        package->last_uj = now_uj;
    }
    return meter->total_uj / 1e6;
}
