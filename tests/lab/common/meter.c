// SPDX-License-Identifier: GPL-2.0
#include "meter.h"

#include <linux/delay.h>
#include <linux/kernel.h>
#include <linux/ktime.h>
#include <linux/string.h>

const char *const lab_kind_names[KINDS] = {
    [KIND_DCBX] = "dcbx",       [KIND_APP] = "app",     [KIND_ETS] = "ets",
    [KIND_MAXRATE] = "maxrate", [KIND_PFC] = "pfc",     [KIND_BUFFER] = "buffer",
    [KIND_PAUSE] = "pause",     [KIND_STALL] = "stall", [KIND_PRIV_FLAGS] = "priv-flags",
    [KIND_MTU] = "mtu",         [KIND_ECN] = "ecn",     [KIND_TCLASS] = "tclass",
    [KIND_STATS] = "stats",     [KIND_PCI] = "pci",     [KIND_IRQ] = "irq",
    [KIND_OTHER] = "other",
};

static const char *const event_names[EVENTS] = {
    [EVENT_FLAPS] = "flaps",       [EVENT_OUTAGES] = "outages",   [EVENT_OVERLAPS] = "overlaps",
    [EVENT_REQUEUES] = "requeues", [EVENT_COMMANDS] = "commands",
};

void lab_meter_wait(const struct lab_meter *meter, enum lab_kind kind)
{
    unsigned int us = READ_ONCE(meter->faults[kind].delay_us);

    if (us >= 20000)
        msleep(us / 1000);
    else if (us)
        usleep_range(us, us);
}

int lab_meter_read(struct lab_meter *meter, enum lab_kind kind)
{
    atomic_long_inc(&meter->count.reads[kind]);
    lab_meter_wait(meter, kind);
    return meter->faults[kind].unreadable ? -EIO : 0;
}

void lab_meter_count_write(struct lab_meter *meter, enum lab_kind kind)
{
    atomic_long_inc(&meter->count.writes[kind]);
    meter->count.last_write_us[kind] = ktime_to_us(ktime_get_real());
}

bool lab_meter_write(struct lab_meter *meter, enum lab_kind kind, int *result)
{
    struct lab_fault *fault = &meter->faults[kind];

    /* Counted first, so that a scenario can catch a slow write under way; stamped when it lands. */
    lab_meter_count_write(meter, kind);
    lab_meter_wait(meter, kind);
    meter->count.last_write_us[kind] = ktime_to_us(ktime_get_real());

    *result = 0;
    if (fault->times == 0)
        return true;
    if (fault->skip > 0) {
        fault->skip--;
        return true;
    }
    if (fault->times > 0)
        fault->times--;
    *result = fault->ignore ? 0 : -fault->refuse;
    return false;
}

/* Whether key is "name", which stands for every kind, or "name.KIND" for this kind. */
static bool key_covers(const char *key, const char *name, enum lab_kind kind)
{
    size_t length = str_has_prefix(key, name);

    return length &&
           (!key[length] || (key[length] == '.' && !strcmp(key + length + 1, lab_kind_names[kind])));
}

int lab_meter_get(const struct lab_meter *meter, const char *key, u64 *value)
{
    int event = match_string(event_names, EVENTS, key), r = -ENOENT;

    if (event >= 0) {
        *value += atomic_long_read(&meter->count.events[event]);
        return 0;
    }
    for (int kind = 0; kind < KINDS; kind++) {
        if (key_covers(key, "reads", kind))
            *value += atomic_long_read(&meter->count.reads[kind]);
        else if (key_covers(key, "writes", kind))
            *value += atomic_long_read(&meter->count.writes[kind]);
        else if (key_covers(key, "last-write", kind))
            *value = max(*value, meter->count.last_write_us[kind]);
        else
            continue;
        r = 0;
    }
    return r;
}

static int parse_errno(const char *name)
{
    static const char *const names[] = {
        [EPERM] = "EPERM", [EIO] = "EIO",       [EAGAIN] = "EAGAIN",         [ENOMEM] = "ENOMEM",
        [EBUSY] = "EBUSY", [EINVAL] = "EINVAL", [EOPNOTSUPP] = "EOPNOTSUPP", [ETIMEDOUT] = "ETIMEDOUT",
    };

    for (int i = 0; i < ARRAY_SIZE(names); i++)
        if (names[i] && !strcmp(names[i], name))
            return i;
    return 0;
}

static int set_fault(struct lab_fault *fault, const char *what, int number, int skip)
{
    if (!strcmp(what, "none")) {
        *fault = (struct lab_fault){};
    } else if (!strcmp(what, "unreadable")) {
        fault->unreadable = true;
    } else if (!strcmp(what, "delay") && number >= 0) {
        fault->delay_us = number;
    } else if (!strcmp(what, "ignore") || parse_errno(what)) {
        fault->refuse = parse_errno(what);
        fault->ignore = !fault->refuse;
        fault->skip = skip;
        fault->times = number;
    } else {
        return -EINVAL;
    }
    return 0;
}

int lab_meter_set_fault(struct lab_meter *meter, int argc, char **argv)
{
    int r = -ENOENT, number = -1, skip = 0;

    if ((argc > 2 && kstrtoint(argv[2], 0, &number)) || (argc > 3 && kstrtoint(argv[3], 0, &skip)))
        return -EINVAL;
    for (int kind = 0; kind < KINDS; kind++)
        if (!strcmp(argv[0], "all") || !strcmp(argv[0], lab_kind_names[kind]))
            r = set_fault(&meter->faults[kind], argv[1], number, skip);
    return r;
}
