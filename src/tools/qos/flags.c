/* mlnx_qos's flags, as values of our keys. */
#include <inttypes.h>

#include "roced/base/log.h"
#include "roced/config/spelling.h"
#include "roced/settings/agent.h"
#include "roced/settings/dcb/app-table.h"
#include "roced/tools/qos/qos.h"

#define ITEM_CHARACTERS "abcdefghijklmnopqrstuvwxyz0123456789."

typedef struct Flags {
    const Invocation *invocation;
    const DcbState *dcb;
    Settings *wanted;
} Flags;

PRINTF_LIKE(2, 3) static int refuse(const char *flag, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *cause = xvasprintf(format, arguments);
    va_end(arguments);
    log_error("--%s: %s", flag, cause);
    return -EINVAL;
}

static Value *wanted_value(const Flags *flags, const char *name)
{
    Setting *setting = settings_find(flags->wanted, name) ?: settings_add(flags->wanted, name);
    return &setting->want;
}

static int take_value(const Flags *flags, const char *flag, const char *name, const char *text)
{
    AUTO_FREE char *error = value_from_string(key_find(name, NULL), name, text, wanted_value(flags, name));
    return error ? refuse(flag, "%s", error) : 0;
}

/* Up to eight items, and at least minimum. None if the flag is absent. */
static int split_list(const Flags *flags, const char *flag, size_t minimum, Strv *ret)
{
    const char *text = option_value(flags->invocation, flag);
    if (!text)
        return 0;

    *ret = strv_split(text, ", ");
    if (text[strspn(text, ITEM_CHARACTERS ", ")] || text[0] == ',' || strstr(text, ",,"))
        return refuse(flag, "'%s' is not a list of values with commas between them", text);
    if (ret->count < minimum || ret->count > PRIORITIES)
        return refuse(flag, "the list must have 8 items, not %zu", ret->count);
    return 0;
}

static int take_items(const Flags *flags, const char *flag, const char *name, const Strv *items,
                      const char *unit)
{
    AUTO_TEXT text = {0};
    VEC_FOREACH(item, items)
        text_addf(&text, "%s%s,", *item, unit);
    return items->count == 0 ? 0 : take_value(flags, flag, name, text_string(&text));
}

static int parse_eight(const Flags *flags, const char *flag, const char *name, const char *unit)
{
    AUTO_STRV items = {0};
    return split_list(flags, flag, PRIORITIES, &items) ?: take_items(flags, flag, name, &items, unit);
}

/* A short list leaves the rest as it is. */
static int parse_buffers(const Flags *flags, const char *flag, const char *name)
{
    AUTO_STRV items = {0};
    int r = split_list(flags, flag, flags->dcb ? 1 : PRIORITIES, &items);
    if (r < 0 || items.count == 0)
        return r;

    bool sizes = streq(name, "buffers.size");
    for (size_t i = items.count; flags->dcb && i < PRIORITIES; i++)
        strv_take(&items, xasprintf("%" PRIu32, sizes ? flags->dcb->buffer.buffer_size[i]
                                                      : flags->dcb->buffer.prio2buffer[i]));
    return take_items(flags, flag, name, &items, "");
}

static int parse_pfc(const Flags *flags, const char *flag, bool may_keep)
{
    AUTO_STRV items = {0};
    int r = split_list(flags, flag, PRIORITIES, &items);
    if (r < 0 || items.count == 0)
        return r;

    uint64_t mask = 0;
    for (unsigned priority = 0; priority < PRIORITIES; priority++) {
        const char *item = items.items[priority];
        if (streq(item, "1"))
            mask |= 1U << priority;
        else if (may_keep && streq(item, "x") && flags->dcb)
            mask |= flags->dcb->pfc.pfc_en & 1U << priority;
        else if (!streq(item, "0"))
            return refuse(flag, "'%s' is not 0 or 1%s", item,
                          may_keep ? ", or x on a port that is here" : "");
    }
    wanted_value(flags, "pfc")->number = mask;
    return 0;
}

static int parse_dcbx(const Flags *flags)
{
    const char *mode = option_value(flags->invocation, "dcbx");
    if (!mode || streq(mode, "get"))
        return 0;
    if (!streq(mode, "os") && !streq(mode, "fw"))
        return refuse("dcbx", "'%s' is not os, fw or get", mode);
    wanted_value(flags, "dcbx")->number = streq(mode, "os") ? DCBX_HOST : DCBX_FIRMWARE;
    return 0;
}

static int parse_single(const Flags *flags, const char *flag, const char *name)
{
    const char *text = option_value(flags->invocation, flag);
    return text ? take_value(flags, flag, name, text) : 0;
}

static int apply_dscp_command(const char *command, bool for_file, Value *map)
{
    if (streq(command, "flush")) {
        memset(map->map, DSCP_UNMAPPED, sizeof(map->map));
        return 0;
    }

    AUTO_STRV parts = strv_split(command, ",");
    uint64_t dscp = 0, priority = 0;
    if (parts.count != 3 || (!streq(parts.items[0], "set") && !streq(parts.items[0], "del")) ||
        parse_number(parts.items[1], 10, &dscp) < 0 || dscp >= DSCPS ||
        parse_number(parts.items[2], 10, &priority) < 0 || priority >= PRIORITIES)
        return refuse("dscp2prio",
                      "'%s' is not flush, set,DSCP,PRIORITY or del,DSCP,PRIORITY, with a DSCP up to 63 and a "
                      "priority up to 7",
                      command);

    if (streq(parts.items[0], "set"))
        map->map[dscp] = priority;
    else if (for_file)
        map->map[dscp] = 0; /* where the traffic of a deleted entry goes */
    else if (map->map[dscp] == priority)
        map->map[dscp] = DSCP_UNMAPPED;
    else
        return refuse("dscp2prio", "the port does not map DSCP %" PRIu64 " to priority %" PRIu64, dscp,
                      priority);
    return 0;
}

static int parse_dscp_commands(const Flags *flags, bool for_file)
{
    if (!option_given(flags->invocation, "dscp2prio"))
        return 0;
    if (option_given(flags->invocation, "trust"))
        return refuse("dscp2prio", "it cannot be used together with --trust");

    Value map = app_table_dscp_map(for_file || !flags->dcb ? &(DcbState){0} : flags->dcb, NULL);

    VEC_FOREACH(option, &flags->invocation->options) {
        int r = streq(option->name, "dscp2prio") ? apply_dscp_command(option->value, for_file, &map) : 0;
        if (r < 0)
            return r;
    }
    if (dscp_map_is_empty(&map))
        wanted_value(flags, "trust")->number = TRUST_PCP;
    else
        *wanted_value(flags, "dscp-map") = map;
    return 0;
}

static int check_shares(const Flags *flags)
{
    const Setting *share = settings_find(flags->wanted, "ets.share"),
                  *tsa = settings_find(flags->wanted, "ets.tsa");
    if (!share || (!tsa && !flags->dcb))
        return 0;

    for (unsigned tc = 0; tc < PRIORITIES; tc++)
        if (share->want.each[tc] > 0 &&
            (tsa ? tsa->want.each[tc] : flags->dcb->ets.tc_tsa[tc]) != IEEE_8021QAZ_TSA_ETS)
            return refuse("tcbw", "class %u is not ets, so its share must be 0; see --tsa", tc);
    return 0;
}

int qos_parse_flags(const Invocation *invocation, const DcbState *dcb, bool for_file, Settings *ret)
{
    const Flags flags = {invocation, dcb, ret};
    const int results[] = {
        parse_dcbx(&flags),
        parse_single(&flags, "trust", "trust"),
        parse_single(&flags, "cable_len", "cable-length"),
        parse_dscp_commands(&flags, for_file),
        option_given(invocation, "specific_pfc") ? parse_pfc(&flags, "specific_pfc", true)
                                                 : parse_pfc(&flags, "pfc", false),
        parse_eight(&flags, "prio_tc", "ets.prio-tc", ""),
        parse_eight(&flags, "tsa", "ets.tsa", ""),
        parse_eight(&flags, "tcbw", "ets.share", ""),
        parse_eight(&flags, "ratelimit", "ets.max-rate", "Gbit"),
        parse_buffers(&flags, "prio2buffer", "buffers.prio-buffer"),
        parse_buffers(&flags, "buffer_size", "buffers.size"),
    };
    for (size_t i = 0; i < ELEMENTSOF(results); i++)
        if (results[i] < 0)
            return results[i];

    settings_sort(ret);
    return check_shares(&flags);
}
