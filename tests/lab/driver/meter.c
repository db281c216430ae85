// SPDX-License-Identifier: GPL-2.0
/* Every call into the driver passes through here, to be counted, delayed or failed. */
#include <linux/delay.h>

#include "testnic.h"

const char *const tn_kind_names[TN_KINDS] = {
    [TN_DCBX] = "dcbx",       [TN_APP] = "app",     [TN_ETS] = "ets",
    [TN_MAXRATE] = "maxrate", [TN_PFC] = "pfc",     [TN_BUFFER] = "buffer",
    [TN_PAUSE] = "pause",     [TN_STALL] = "stall", [TN_PRIV_FLAGS] = "priv-flags",
    [TN_MTU] = "mtu",         [TN_ECN] = "ecn",     [TN_TCLASS] = "tclass",
    [TN_STATS] = "stats",     [TN_PCI] = "pci",     [TN_IRQ] = "irq",
};

static const char *const event_names[TN_EVENTS] = {
    [TN_FLAPS] = "flaps",
    [TN_OUTAGES] = "outages",
    [TN_OVERLAPS] = "overlaps",
    [TN_REQUEUES] = "requeues",
};

static void wait_for_firmware(const struct tn_fault *fault)
{
    unsigned int us = READ_ONCE(fault->delay_us);

    if (us >= 20000)
        msleep(us / 1000);
    else if (us)
        usleep_range(us, us);
}

int tn_read(struct tn_port *port, enum tn_kind kind)
{
    atomic_long_inc(&port->meter.reads[kind]);
    wait_for_firmware(&port->faults[kind]);
    return port->faults[kind].unreadable ? -EIO : 0;
}
EXPORT_SYMBOL_GPL(tn_read);

void tn_count_write(struct tn_port *port, enum tn_kind kind)
{
    atomic_long_inc(&port->meter.writes[kind]);
    port->meter.last_write_us[kind] = ktime_to_us(ktime_get_real());
}

/* Returns whether the write goes ahead. If not, *result is what the driver returns in its place. */
bool tn_write(struct tn_port *port, enum tn_kind kind, int *result)
{
    struct tn_fault *fault = &port->faults[kind];

    /* Counted first, so that a scenario can catch a slow write under way; stamped when it lands. */
    tn_count_write(port, kind);
    wait_for_firmware(fault);
    port->meter.last_write_us[kind] = ktime_to_us(ktime_get_real());

    *result = 0;
    if (fault->times == 0)
        return true;
    if (fault->times > 0)
        fault->times--;
    *result = fault->ignore ? 0 : -fault->refuse;
    return false;
}
EXPORT_SYMBOL_GPL(tn_write);

/* Whether key is "name", which stands for every kind, or "name.KIND" for this kind. */
static bool key_covers(const char *key, const char *name, enum tn_kind kind)
{
    size_t length = str_has_prefix(key, name);

    return length && (!key[length] || (key[length] == '.' && !strcmp(key + length + 1, tn_kind_names[kind])));
}

/* Folds this port's figure into *value: a sum of counts, or the latest of times. */
int tn_meter_get(const struct tn_port *port, const char *key, u64 *value)
{
    int event = match_string(event_names, TN_EVENTS, key), r = -ENOENT;

    if (event >= 0) {
        *value += atomic_long_read(&port->meter.events[event]);
        return 0;
    }
    for (int kind = 0; kind < TN_KINDS; kind++) {
        if (key_covers(key, "reads", kind))
            *value += atomic_long_read(&port->meter.reads[kind]);
        else if (key_covers(key, "writes", kind))
            *value += atomic_long_read(&port->meter.writes[kind]);
        else if (key_covers(key, "last-write", kind))
            *value = max(*value, port->meter.last_write_us[kind]);
        else
            continue;
        r = 0;
    }
    return r;
}

int tn_counter_set(struct tn_port *port, const char *name, u64 value, u64 per_second)
{
    for (int i = 0; i < TN_SET_COUNTERS; i++) {
        struct tn_counter *counter = &port->counters[i];

        if (counter->name[0] && strcmp(counter->name, name))
            continue;
        strscpy(counter->name, name);
        counter->value = value;
        counter->per_second = per_second;
        counter->since_ms = ktime_to_ms(ktime_get());
        return 0;
    }
    return -ENOSPC;
}

u64 tn_counter_get(const struct tn_port *port, const char *name)
{
    for (int i = 0; i < TN_SET_COUNTERS && port->counters[i].name[0]; i++) {
        const struct tn_counter *counter = &port->counters[i];

        if (!strcmp(counter->name, name))
            return counter->value +
                   counter->per_second * (ktime_to_ms(ktime_get()) - counter->since_ms) / 1000;
    }
    return 0;
}
EXPORT_SYMBOL_GPL(tn_counter_get);
