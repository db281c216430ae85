// SPDX-License-Identifier: GPL-2.0
/* The meter, through which every call into the driver passes, and the counters that a scenario sets. */
#include "testnic.h"

int tn_read(struct tn_port *port, enum lab_kind kind)
{
    return lab_meter_read(&port->lab.meter, kind);
}
EXPORT_SYMBOL_GPL(tn_read);

bool tn_write(struct tn_port *port, enum lab_kind kind, int *result)
{
    return lab_meter_write(&port->lab.meter, kind, result);
}
EXPORT_SYMBOL_GPL(tn_write);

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
