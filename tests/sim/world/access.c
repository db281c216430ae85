/* The product's reads and writes: they take time, can fail, and are told to the oracle. */
#include "oracle/fact.h"
#include "world/world.h"

const char *const part_names[PART_COUNT] = {
    "dcbx",   "app",      "ets",          "pfc",       "buffers", "pause",        "mtu",          "ecn.np",
    "ecn.rp", "cnp-dscp", "cnp-priority", "force-tos", "tos",     "roce-version", "read-request",
};

static int strike(Fault *fault)
{
    if (fault->times == 0)
        return 0;
    if (fault->spared > 0) {
        fault->spared--;
        return 0;
    }
    if (fault->times != FOR_EVER)
        fault->times--;
    return fault->error;
}

int nic_read(Nic *nic, Part part)
{
    Fault *fault = &nic->faults[part][0];
    /* The oracle's own diff must not use a fault up. */
    if (!task_current)
        return 0;

    int r = strike(fault);
    if (r < 0) {
        TRACE("  %s: a read of %s fails", nic->label, part_names[part]);
        oracle_observe(&(Fact){FACT_READ_FAILED, nic, .part = part, .error = r});
    }
    return r;
}

int nic_write(Nic *nic, Part part, const void *data)
{
    Held before = nic->held;
    Fact fact = {FACT_WRITE, nic, .part = part, .before = &before, .error = strike(&nic->faults[part][1])};
    fact.injected = fact.error != 0;
    if (fact.injected)
        fact.interrupted = nic_fail(nic, part, fact.error);

    int r = fact.injected ? fact.error : nic_set(nic, part, data, &fact.interrupted);
    if (fact.error == IGNORE_WRITE)
        r = 0;
    else
        fact.error = r < 0 ? r : 0;
    if (part > PART_DCBX && part < PART_PAUSE)
        fake_announce_dcb(nic);

    sim_tally.writes++;
    nic->meter.writes++;
    nic->meter.interruptions += fact.interrupted && nic->link.carrier;
    oracle_observe(&fact);
    task_had_effect();
    task_spend(WRITE_TIME);
    return r;
}

bool nic_has_faults(const Nic *nic)
{
    for (Part part = 0; part < PART_COUNT; part++)
        if (nic->faults[part][0].times > 0 || nic->faults[part][1].times > 0)
            return true;
    return false;
}
