/* Writes by other programs. They go through the same drivers, and never fail. */
#include "oracle/fact.h"
#include "script/script.h"

static void send_entry(Nic *nic, unsigned dscp, unsigned priority, bool add)
{
    bool interrupted = false;
    Apps apps = {.add = add, .count = 1, .entries = {{IEEE_8021QAZ_APP_SEL_DSCP, priority, dscp}}};
    nic_set(nic, PART_APP, &apps, &interrupted);
}

static void set_entry(Nic *nic, unsigned dscp, unsigned priority)
{
    uint8_t listed = nic->held.listed[dscp];
    if (listed != BIT(priority) && (priority == UNMAPPED || nic->driver != DRIVER_MLX5))
        for (unsigned left = listed; left != 0; left &= left - 1)
            send_entry(nic, dscp, __builtin_ctz(left), false);
    if (priority != UNMAPPED)
        send_entry(nic, dscp, priority, true);
}

static void set_entries(Nic *nic, Key key, const Val *value)
{
    for (unsigned dscp = 0; dscp < DSCP_COUNT; dscp++)
        if (key == KEY_TRUST)
            set_entry(nic, dscp, value->n[0] ? dscp / 8 : UNMAPPED);
        else if (val_priority(value, dscp) != UNMAPPED)
            set_entry(nic, dscp, val_priority(value, dscp));
}

static void set(Nic *nic, Key key, const Val *value)
{
    bool interrupted = false;
    struct dcbnl_buffer buffers = nic->held.buffers;
    struct ieee_ets ets = nic->held.ets;
    uint8_t *bytes = key == KEY_PRIO_BUFFER ? buffers.prio2buffer
                     : key == KEY_PRIO_TC   ? ets.prio_tc
                     : key == KEY_TSA       ? ets.tc_tsa
                                            : ets.tc_tx_bw;
    for (unsigned i = 0; i < 8; i++) {
        bytes[i] = value->n[i];
        if (key == KEY_BUFFER_SIZE)
            buffers.buffer_size[i] = value->n[i];
    }

    uint8_t byte = key == KEY_DCBX && value->n[0] ? nic->held.dcbx | DCB_CAP_DCBX_HOST : value->n[0];
    Part part = val_part_of_key(key);
    if (part == PART_APP)
        set_entries(nic, key, value);
    else if (part == PART_BUFFER)
        nic_set(nic, part, &buffers, &interrupted);
    else if (part == PART_ETS)
        nic_set(nic, part, &ets, &interrupted);
    else
        nic_set(nic, part, part < PART_PAUSE ? (const void *)&byte : value->n, &interrupted);
}

void rival_write(Nic *nic, Key key, const Val *value)
{
    Held before = nic->held;
    Part part = val_part_of_key(key);
    set(nic, key, value);
    if (part > PART_DCBX && part < PART_PAUSE)
        fake_announce_dcb(nic);
    oracle_observe(&(Fact){FACT_RIVAL, nic, .part = part, .before = &before});
}

void rival_add_entries(Nic *nic, const Val *map)
{
    Held before = nic->held;
    for (unsigned dscp = 0; dscp < DSCP_COUNT; dscp++)
        if (val_priority(map, dscp) != UNMAPPED)
            send_entry(nic, dscp, val_priority(map, dscp), true);
    fake_announce_dcb(nic);
    oracle_observe(&(Fact){FACT_RIVAL, nic, .part = PART_APP, .before = &before});
}
