#include "roced/settings/congestion/knobs.h"

#include "roced/device/knobs.h"

/* This is stored. */
#define MEMO_UNCOMMITTED 1

const char *knobs_lack(const Port *port, const Key *key)
{
    return knob_is_known(port, key->name) ? NULL : "this driver does not have it";
}

/* The profiles are older than these drivers' keys, and an upgrade starts no write. */
const char *knobs_not_implied(const Port *port, UNUSED const Key *key)
{
    return quirks_for(port)->knobs ? "on this driver it is managed only where it is written" : NULL;
}

static int explain(const Target *target, Setting *setting, int error)
{
    if (error == -EOPNOTSUPP)
        setting_explain(setting,
                        "this build of the RDMA driver has no file for it; see DRIVERS in roce.yaml(5)");
    else if (error == -ENOENT && target->port->rdma.count == 0)
        setting_explain(setting, "the port has no RDMA device");
    else if (error == -EPERM && target->port->locked_down)
        setting_explain(
            setting, "kernel lockdown (Secure Boot) forbids writes to debugfs, where the driver keeps this");
    return error;
}

int knobs_read(Target *target, Setting *setting, uint64_t *ret)
{
    return explain(target, setting, knob_read(target->port, setting->name, ret));
}

void knobs_review(Target *target, Setting *setting)
{
    bool in_doubt = setting->memo.outcome_lost || setting->memo.state == MEMO_UNCOMMITTED;
    setting->memo = (Memo){0};
    if (!in_doubt || setting->status != STATUS_OK || !knob_needs_commit(target->port))
        return;
    setting->memo.state = MEMO_UNCOMMITTED;
    setting->status = STATUS_DRIFTED;
    setting->remedy = REMEDY_REPEAT;
    setting_explain(setting, "its last write may not have been applied");
}

int knobs_write(Target *target, Setting *setting, uint64_t number)
{
    int r = knob_write(target->port, setting->name, number);
    if (r >= 0)
        setting->memo = (Memo){0};
    return explain(target, setting, r);
}
