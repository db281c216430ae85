/* The CPUs that serve a port's queue interrupts. */
#include "roced/kernel/irq.h"
#include "roced/settings/group.h"

#define LOCAL "local"

static char *check_cpus(UNUSED const char *member, Value *value)
{
    if (strcasecmp(value->text, LOCAL) == 0) {
        string_set(&value->text, LOCAL);
        return NULL;
    }
    CpuSet cpus;
    if (cpu_set_parse(value->text, &cpus) < 0 || cpu_set_is_empty(&cpus))
        return xstrdup("expected local, or a list of CPUs such as \"0-7,16-23\"");
    string_take(&value->text, cpu_set_format(&cpus));
    return NULL;
}

static int wanted_cpus(const Target *target, const Setting *setting, CpuSet *ret)
{
    if (!streq(setting->want.text, LOCAL))
        return cpu_set_parse(setting->want.text, ret);
    /* A NUMA node may have memory and devices, but no CPU. */
    int r = cpus_local(HOST_ROOT, target->port->pci, ret);
    return r >= 0 && cpu_set_is_empty(ret) ? cpus_online(HOST_ROOT, ret) : r;
}

static int read_affinity(Target *target, Setting *setting, Value *ret)
{
    CpuSet cpus, online;
    int r = irqs_get_cpus(HOST_ROOT, target->port->pci, &cpus);
    if (r == -EOPNOTSUPP)
        setting_explain(setting, "the function has no MSI interrupts");
    if (r == -ENOENT)
        setting_explain(setting,
                        "the driver has requested no queue interrupts; some do only while the link is up");
    if (r < 0)
        return r;

    /* The default mask also names CPUs that are absent. */
    if (cpus_online(HOST_ROOT, &online) >= 0)
        cpu_set_intersect(&cpus, &online);
    ret->text = cpu_set_format(&cpus);
    return 0;
}

static bool affinity_matches(Target *target, Setting *setting)
{
    CpuSet have, want;
    return cpu_set_parse(setting->have.text, &have) >= 0 && wanted_cpus(target, setting, &want) >= 0 &&
           cpu_set_within(&have, &want);
}

static int write_affinity(Target *target, Setting *setting)
{
    CpuSet cpus, online;
    int r = wanted_cpus(target, setting, &cpus);
    if (r >= 0)
        r = cpus_online(HOST_ROOT, &online);
    if (r < 0)
        return r;
    cpu_set_intersect(&cpus, &online);
    if (cpu_set_is_empty(&cpus)) {
        setting_explain(setting, "none of these CPUs is online");
        return -EINVAL;
    }

    r = irqs_confine(HOST_ROOT, target->port->pci, &cpus);
    /* Newer kernels make the file read-only. */
    if (r == -EIO || r == -EPERM || r == -EACCES)
        setting_explain(setting, "the kernel manages some of these interrupts itself and does not move them");
    return r;
}

const Group group_irq_affinity = {
    .keys =
        (const Key[]){
            {.name = "irq-affinity",
             .type = TYPE_TEXT,
             .check = check_cpus,
             .help = "CPUs for the queue interrupts: local, for those of the card's NUMA node, or a list"},
            {0},
        },
    .scope = SCOPE_PCI,
    .rival = "irqbalance",
    .read = read_affinity,
    .matches = affinity_matches,
    .write_one = write_affinity,
};
