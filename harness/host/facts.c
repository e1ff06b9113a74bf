#include "host/facts.h"

#include "base/file.h"
#include "base/text.h"
#include "host/cpus.h"
#include "host/sysfs.h"

#include <bpf/libbpf.h>
#include <fcntl.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>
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
static const char *virtualisation(struct pool *pool)
{
    (void)pool;
    return host_virtualisation_by_firmware("/sys");
}
#endif

/* SMBIOS has a flag for it, in the second extension byte of the BIOS's entry. Only root can read
 * it. */
static bool smbios_says_virtual(struct pool *pool, const char *sysfs)
{
    enum { LENGTH = 1, EXTENSION = 0x13, VIRTUAL = 1 << 4 };
    unsigned char entry[EXTENSION + 1] = {0};
    int fd = pool_fd(pool, open(pool_printf(pool, "%s/firmware/dmi/entries/0-0/raw", sysfs),
                                O_RDONLY | O_CLOEXEC));
    return fd >= 0 && read(fd, entry, sizeof entry) == sizeof entry && entry[LENGTH] > EXTENSION &&
           entry[EXTENSION] & VIRTUAL;
}

const char *host_virtualisation_by_firmware(const char *sysfs)
{
    static const char *const signs[][3] = {
        {"class/dmi/id/product_name", "KVM", "kvm"},
        {"class/dmi/id/product_name", "Google Compute Engine", "kvm"},
        {"class/dmi/id/product_name", "OpenStack", "kvm"},
        {"class/dmi/id/product_name", "VMware", "vmware"},
        {"class/dmi/id/product_name", "Virtual Machine", "hyper-v"},
        {"class/dmi/id/product_name", "Apple Virtualization", "other"},
        {"class/dmi/id/product_name", "Parallels", "other"},
        {"class/dmi/id/sys_vendor", "Amazon EC2", "kvm"},
        {"hypervisor/type", "xen", "xen"},
    };
    SCOPED_POOL(pool);
    const char *product = file_text(pool, pool_printf(pool, "%s/class/dmi/id/product_name", sysfs));
    /* QEMU has this name unless KVM runs it. An emulated CPU has no caches. */
    if (text_equal(product, "QEMU Virtual Machine"))
        return file_text(pool,
                         pool_printf(pool, "%s/devices/system/cpu/cpu0/cache/index0/size", sysfs))
                   ? "other"
                   : EMULATED;
    if (product && strstr(product, ".metal"))
        return "none";
    for (size_t i = 0; i < COUNT_OF(signs); i++) {
        const char *text = file_text(pool, pool_printf(pool, "%s/%s", sysfs, signs[i][0]));
        if (text && text_starts(text, signs[i][1]))
            return signs[i][2];
    }
    const char *tree = pool_printf(pool, "%s/firmware/devicetree/base", sysfs);
    const char *board = file_text(pool, pool_printf(pool, "%s/compatible", tree));
    const char *cpu = file_text(pool, pool_printf(pool, "%s/cpus/cpu@0/compatible", tree));
    /* A hypervisor gives the host's CPU a generic name; an emulator names the model it plays. */
    if (text_equal(board, "linux,dummy-virt"))
        return text_equal(cpu, "arm,arm-v8") ? "other" : EMULATED;
    return smbios_says_virtual(pool, sysfs) ? "other" : "unknown";
}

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
