#include "roced/kernel/irq.h"

#include "roced/kernel/pci.h"

#define AFFINITY_PATH "%s/proc/irq/%s/smp_affinity_list"

/* An interrupt in use has a folder named after its handler. The one for commands and events is no queue. */
static bool serves_queue(const char *root, const char *irq)
{
    AUTO_STRV entries = {0};
    if (dir_list(AT_FDCWD, &entries, "%s/proc/irq/%s", root, irq) < 0)
        return false;
    VEC_FOREACH(entry, &entries)
        if (!strstr(*entry, "_affinity") && path_exists(AT_FDCWD, "%s/proc/irq/%s/%s/.", root, irq, *entry))
            return !strstr(*entry, "async");
    return false;
}

static int list_queue_irqs(const char *root, const char *address, Strv *irqs)
{
    AUTO_STRV all = {0};
    int r = dir_list(AT_FDCWD, &all, PCI_DEVICE_PATH "/msi_irqs", root, address);
    if (r < 0)
        return r == -ENOENT ? -EOPNOTSUPP : r;
    VEC_FOREACH(irq, &all)
        if (serves_queue(root, *irq))
            strv_add(irqs, *irq);
    return irqs->count ? 0 : -ENOENT;
}

static int read_affinity(const char *root, const char *irq, CpuSet *ret)
{
    AUTO_FREE char *list = NULL;
    int r = attr_read(AT_FDCWD, &list, AFFINITY_PATH, root, irq);
    return r < 0 ? r : cpu_set_parse(list, ret);
}

int irqs_get_cpus(const char *root, const char *address, CpuSet *ret)
{
    *ret = (CpuSet){0};
    AUTO_STRV irqs = {0};
    int r = list_queue_irqs(root, address, &irqs);
    for (size_t i = 0; r >= 0 && i < irqs.count; i++) {
        CpuSet affinity = {0};
        r = read_affinity(root, irqs.items[i], &affinity);
        cpu_set_unite(ret, &affinity);
    }
    return r;
}

/* Empty if it cannot be read, which is also how the kernel shows that there is no hint. */
static CpuSet read_mask(const char *root, const char *file, const CpuSet *online)
{
    AUTO_FREE char *mask = NULL;
    CpuSet cpus = {0};
    if (attr_read(AT_FDCWD, &mask, "%s/proc/irq/%s", root, file) < 0 || cpu_set_parse_mask(mask, &cpus) < 0)
        return (CpuSet){0};
    cpu_set_intersect(&cpus, online);
    return cpus;
}

int irqs_were_moved(const char *root, const char *address)
{
    AUTO_STRV irqs = {0};
    CpuSet online, nearby = {0};
    int r = list_queue_irqs(root, address, &irqs);
    if (r >= 0)
        r = cpus_online(root, &online);
    if (r < 0)
        return r;

    /* A new interrupt gets the default CPUs, and of those the device's own if there are any. */
    CpuSet usual = read_mask(root, "default_smp_affinity", &online);
    (void)cpus_local(root, address, &nearby);
    cpu_set_intersect(&nearby, &usual);

    VEC_FOREACH(irq, &irqs) {
        AUTO_FREE char *file = xasprintf("%s/affinity_hint", *irq);
        CpuSet hint = read_mask(root, file, &online), affinity;
        r = read_affinity(root, *irq, &affinity);
        if (r < 0)
            return r;
        cpu_set_intersect(&affinity, &online);
        if (!cpu_set_equal(&affinity, &hint) && !cpu_set_equal(&affinity, &usual) &&
            !cpu_set_equal(&affinity, &nearby))
            return 1;
    }
    return 0;
}

static unsigned least_used(const CpuSet *cpus, const unsigned *load)
{
    unsigned best = CPUS_MAX;
    for (unsigned cpu = 0; cpu < CPUS_MAX; cpu++)
        if (cpu_set_has(cpus, cpu) && (best == CPUS_MAX || load[cpu] < load[best]))
            best = cpu;
    return best;
}

int irqs_confine(const char *root, const char *address, const CpuSet *cpus)
{
    if (cpu_set_is_empty(cpus))
        return -EINVAL;
    AUTO_STRV irqs = {0};
    int r = list_queue_irqs(root, address, &irqs);
    if (r < 0)
        return r;

    AUTO_FREE unsigned *load = xcalloc(CPUS_MAX, sizeof(*load));
    AUTO_STRV strays = {0};
    VEC_FOREACH(irq, &irqs) {
        CpuSet affinity = {0};
        r = read_affinity(root, *irq, &affinity);
        if (r < 0)
            return r;
        if (!cpu_set_within(&affinity, cpus))
            strv_add(&strays, *irq);
        else
            for (unsigned cpu = 0; cpu < CPUS_MAX; cpu++)
                load[cpu] += cpu_set_has(&affinity, cpu);
    }

    /* One that the kernel refuses to move must not keep the others from moving. */
    int first_error = 0;
    VEC_FOREACH(irq, &strays) {
        unsigned cpu = least_used(cpus, load);
        r = attr_write_number(AT_FDCWD, cpu, AFFINITY_PATH, root, *irq);
        if (r >= 0)
            load[cpu]++;
        else if (first_error == 0)
            first_error = r;
    }
    return first_error;
}
