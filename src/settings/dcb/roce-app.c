/* The APP entry for RoCE v2's UDP port, from which Broadcom's firmware learns RoCE's priority. */
#include "roced/settings/dcb/app-table.h"
#include "roced/settings/dcb/dcb.h"
#include "roced/settings/dcb/entries.h"

static Entries listed_entries(const DcbState *dcb)
{
    Entries entries = {0};
    for (size_t i = 0; i < dcb->n_apps; i++)
        if (app_is_roce(&dcb->apps[i]))
            entries.items[entries.count++] = dcb->apps[i];
    return entries;
}

static const char *lacks_roce_app(const Port *port, const Key *key)
{
    return lacks_port_control(port, key)
               ?: quirks_for(port)->roce_app ? NULL
                                             : "this driver takes no APP entry for a UDP port";
}

static int read_roce_app(Target *target, Setting *setting, Value *ret)
{
    const DcbState *dcb = NULL;
    int r = dcb_read(target, setting, &dcb);
    if (r < 0)
        return r;

    Entries listed = listed_entries(dcb);
    entries_follow(target, listed.count > 0, &setting->memo);
    ret->number =
        listed.count == 0 || entries_are_void(&setting->memo) ? NUMBER_OFF : listed.items[0].priority;
    if (listed.count > 1)
        ret->text = xstrdup("several");
    return 0;
}

static void review_roce_app(UNUSED Target *target, Setting *setting)
{
    if (!entries_are_void(&setting->memo))
        return;
    setting->status = STATUS_DRIFTED;
    setting_explain(setting,
                    "since a reset or a failed write, the kernel lists an entry that the card does not use");
}

static int write_roce_app(Target *target, Setting *setting)
{
    const DcbState *dcb = NULL;
    int r = target_dcb(target, &dcb);
    if (r < 0)
        return r;

    Entries listed = listed_entries(dcb), others = {0},
            wanted = {.count = setting->want.number != NUMBER_OFF};
    wanted.items[0] =
        (struct dcb_app){IEEE_8021QAZ_APP_SEL_DGRAM, (uint8_t)setting->want.number, ROCE_V2_PORT};
    if (entries_are_void(&setting->memo)) {
        r = entries_delete(target, &listed);
        entries_set_void(&setting->memo, r < 0);
        return r ?: entries_add(target, &wanted, &setting->memo);
    }

    for (size_t i = 0; i < listed.count; i++)
        if (listed.items[i].priority == setting->want.number)
            wanted.count = 0;
        else
            others.items[others.count++] = listed.items[i];
    return entries_add(target, &wanted, &setting->memo) ?: entries_delete(target, &others);
}

static const Word words[] = {{"off", NUMBER_OFF}, {0}};

static const Key keys[] = {
    {.name = "roce-priority",
     .type = TYPE_NUMBER,
     .max = 7,
     .words = words,
     .factory = "off",
     .help = "The priority in the APP entry for UDP port 4791"},
    {0},
};

const Group group_roce_app = {
    .keys = keys,
    .scope = SCOPE_NETDEV,
    .way = WAY_DCB,
    .rival = "lldpad",
    .lacks = lacks_roce_app,
    .read = read_roce_app,
    .review = review_roce_app,
    .write_one = write_roce_app,
};
