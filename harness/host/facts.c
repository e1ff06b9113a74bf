#include "host/facts.h"

#include "base/file.h"
#include "base/text.h"
#include "host/cpus.h"
#include "host/sysfs.h"

#include <bpf/libbpf.h>
#include <string.h>
#include <sys/utsname.h>
#ifdef __x86_64__
#include <cpuid.h>
#endif

static const char *cpuinfo_value(struct pool *pool, const char *key)
{
    const char *text = file_text(pool, "/proc/cpuinfo");
    const char *line = text ? strstr(text, pool_printf(pool, "\n%s", key)) : NULL;
    const char *value = line ? strstr(line, ": ") : NULL;
    return value ? pool_printf(pool, "%.*s", (int)strcspn(value + 2, "\n"), value + 2) : NULL;
}

static const char *cpu_model(struct pool *pool)
{
    const char *model = cpuinfo_value(pool, "model name");
    const char *maker = cpuinfo_value(pool, "CPU implementer");
    const char *part = cpuinfo_value(pool, "CPU part");
    if (!model && maker && part)
        return pool_printf(pool, "implementer %s, part %s", maker, part);
    return model;
}

#ifdef __x86_64__
static const char *virtualisation(struct pool *pool)
{
    static const char *const makers[][2] = {
        {"KVMKVMKVM", "kvm"},       {"TCGTCGTCGTCG", EMULATED}, {"Microsoft Hv", "hyper-v"},
        {"VMwareVMware", "vmware"}, {"XenVMMXenVMM", "xen"},
    };
    (void)pool;
    unsigned int words[4] = {0};
    unsigned int leaf = 0;
    __cpuid(1, leaf, words[0], words[1], words[2]);
    if (!(words[1] >> 31))
        return "none";
    __cpuid(0x40000000, leaf, words[0], words[1], words[2]);
    for (size_t i = 0; i < COUNT_OF(makers); i++)
        if (text_equal((const char *)words, makers[i][0]))
            return makers[i][1];
    return "other";
}
#else
/* Firmware is the only source here. It tells QEMU's board, but not always how QEMU runs it. */
static const char *virtualisation(struct pool *pool)
{
    const char *product = file_text(pool, "/sys/class/dmi/id/product_name");
    if (text_equal(product, "KVM Virtual Machine"))
        return "kvm";
    if (text_equal(product, "QEMU Virtual Machine") ||
        text_equal(file_text(pool, "/sys/firmware/devicetree/base/compatible"), "linux,dummy-virt"))
        return file_glob(pool, "/sys/devices/system/cpu/cpu0/cache/index0/size").count ? "other"
                                                                                       : EMULATED;
    return "unknown";
}
#endif

struct host_facts host_facts_read(struct pool *pool)
{
    struct utsname system = {0};
    uname(&system);
    cpu_list online = cpus_online(pool);
    text_list governors =
        file_glob(pool, sysfs_path(pool, "devices/system/cpu/cpu*/cpufreq/scaling_governor"));
    return (struct host_facts){
        .kernel = pool_strdup(pool, system.release),
        .architecture = pool_strdup(pool, system.machine),
        .cpu = cpu_model(pool),
        .cpus = (double)online.count,
        .cpus_possible = cpus_limit(),
        .cpus_online = cpus_format(pool, online),
        .cpus_allowed = cpus_format(pool, cpus_allowed(pool)),
        .governor = governors.count ? file_text(pool, governors.items[0]) : NULL,
        .virtualisation = virtualisation(pool),
        .libbpf = libbpf_version_string(),
    };
}
