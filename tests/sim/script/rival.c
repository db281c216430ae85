/* Writes by other programs. They go through the same drivers, and never fail. */
#include "oracle/fact.h"
#include "script/script.h"

static void set_entry(Nic *nic, unsigned dscp, unsigned priority)
{
    bool interrupted = false;
    Apps apps = {.count = 1};
    uint8_t listed = nic->held.listed[dscp];
    if (listed && listed != BIT(priority) && (priority == UNMAPPED || nic->driver != DRIVER_MLX5)) {
        apps.entries[0] = (struct dcb_app){IEEE_8021QAZ_APP_SEL_DSCP, __builtin_ctz(listed), dscp};
        nic_set(nic, PART_APP, &apps, &interrupted);
    }
    apps.add = true;
    apps.entries[0] = (struct dcb_app){IEEE_8021QAZ_APP_SEL_DSCP, priority, dscp};
    if (priority != UNMAPPED)
        nic_set(nic, PART_APP, &apps, &interrupted);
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
