#include "roced/kernel/cpu.h"

#include "roced/kernel/pci.h"

#define CPU_PATH "/sys/devices/system/cpu"

bool cpu_set_has(const CpuSet *set, unsigned cpu)
{
    return cpu < CPUS_MAX && (set->words[cpu / 64] >> (cpu % 64) & 1);
}

bool cpu_set_is_empty(const CpuSet *set)
{
    return cpu_set_within(set, &(CpuSet){0});
}

bool cpu_set_equal(const CpuSet *a, const CpuSet *b)
{
    return memcmp(a, b, sizeof(*a)) == 0;
}

bool cpu_set_within(const CpuSet *set, const CpuSet *outer)
{
    for (size_t i = 0; i < ELEMENTSOF(set->words); i++)
        if (set->words[i] & ~outer->words[i])
            return false;
    return true;
}

void cpu_set_unite(CpuSet *set, const CpuSet *other)
{
    for (size_t i = 0; i < ELEMENTSOF(set->words); i++)
        set->words[i] |= other->words[i];
}

void cpu_set_intersect(CpuSet *set, const CpuSet *other)
{
    for (size_t i = 0; i < ELEMENTSOF(set->words); i++)
        set->words[i] &= other->words[i];
}

static int add_range(CpuSet *set, char *range)
{
    char *dash = strchr(range, '-');
    if (dash)
        *dash = 0;
    uint64_t first = 0, last = 0;
    if (parse_number(range, 10, &first) < 0 || parse_number(dash ? dash + 1 : range, 10, &last) < 0 ||
        first > last)
        return -EINVAL;
    if (last >= CPUS_MAX)
        return -ERANGE;

    for (uint64_t cpu = first; cpu <= last; cpu++)
        set->words[cpu / 64] |= UINT64_C(1) << (cpu % 64);
    return 0;
}

int cpu_set_parse(const char *list, CpuSet *ret)
{
    *ret = (CpuSet){0};
    AUTO_STRV ranges = strv_split(list, ", ");
    VEC_FOREACH(range, &ranges) {
        int r = add_range(ret, *range);
        if (r < 0)
            return r;
    }
    return 0;
}

int cpu_set_parse_mask(const char *mask, CpuSet *ret)
{
    *ret = (CpuSet){0};
    AUTO_STRV halves = strv_split(mask, ",");
    if (halves.count > CPUS_MAX / 32)
        return -ERANGE;
    for (size_t i = 0; i < halves.count; i++) {
        uint64_t half = 0;
        if (parse_number(halves.items[halves.count - 1 - i], 16, &half) < 0 || half > UINT32_MAX)
            return -EINVAL;
        ret->words[i / 2] |= half << (i % 2 * 32);
    }
    return 0;
}

char *cpu_set_format(const CpuSet *set)
{
    AUTO_TEXT list = {0};
    for (unsigned cpu = 0; cpu < CPUS_MAX; cpu++) {
        if (!cpu_set_has(set, cpu))
            continue;
        unsigned first = cpu;
        while (cpu_set_has(set, cpu + 1))
            cpu++;
        text_separate(&list, ",");
        text_addf(&list, "%u", first);
        if (cpu > first)
            text_addf(&list, "-%u", cpu);
    }
    return text_take(&list);
}

int cpus_online(const char *root, CpuSet *ret)
{
    AUTO_FREE char *list = NULL;
    int r = attr_read(AT_FDCWD, &list, "%s" CPU_PATH "/online", root);
    return r < 0 ? r : cpu_set_parse(list, ret);
}

int cpus_local(const char *root, const char *address, CpuSet *ret)
{
    AUTO_FREE char *list = NULL;
    int r = attr_read(AT_FDCWD, &list, PCI_DEVICE_PATH "/local_cpulist", root, address);
    return r < 0 ? r : cpu_set_parse(list, ret);
}

static Strv policy_files(const char *root, const char *name)
{
    Strv paths = {0};
    sysroot_glob(root, &paths, CPU_PATH "/cpufreq/policy*/%s", name);
    return paths;
}

int cpu_governors_in_use(const char *root, Strv *ret)
{
    AUTO_STRV paths = policy_files(root, "scaling_governor");
    AUTO_STRV governors = {0};
    VEC_FOREACH(path, &paths) {
        AUTO_FREE char *governor = NULL;
        int r = attr_read(AT_FDCWD, &governor, "%s", *path);
        if (r == -EBUSY) /* all of its CPUs are offline */
            continue;
        if (r < 0)
            return r;
        strv_add_unique(&governors, governor);
    }
    if (governors.count == 0)
        return -EOPNOTSUPP;
    strv_sort(&governors);
    *ret = TAKE(governors);
    return 0;
}

int cpu_governor_default(const char *root, char **ret)
{
    return attr_read(AT_FDCWD, ret, "%s/sys/module/cpufreq/parameters/default_governor", root);
}

int cpu_governors_available(const char *root, char **ret)
{
    AUTO_STRV paths = policy_files(root, "scaling_available_governors");
    return paths.count ? attr_read(AT_FDCWD, ret, "%s", paths.items[0]) : -EOPNOTSUPP;
}

int cpu_set_governor(const char *root, const char *governor)
{
    AUTO_STRV paths = policy_files(root, "scaling_governor");
    VEC_FOREACH(path, &paths) {
        AUTO_FREE char *current = NULL;
        int r = attr_read(AT_FDCWD, &current, "%s", *path);
        if (r >= 0 && !streq(current, governor))
            r = attr_write(AT_FDCWD, governor, "%s", *path);
        if (r < 0 && r != -EBUSY)
            return r;
    }
    return 0;
}
