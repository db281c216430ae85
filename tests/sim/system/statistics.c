/* ethtool -S. A port has the counters that a case has given it, which stay over a driver restart. */
#include <linux/ethtool.h>

#include "world/world.h"

typedef struct Statistic {
    char name[ETH_GSTRING_LEN];
    uint64_t value, per_second;
    Time set_at;
} Statistic;

static struct {
    Statistic items[12];
    unsigned count;
} tables[NICS];

void fake_statistics_reset(void)
{
    memset(tables, 0, sizeof(tables));
}

static uint64_t value_of(const Statistic *statistic)
{
    return statistic->value + (sim_now - statistic->set_at) * statistic->per_second / SECOND;
}

bool fake_statistic_set(unsigned port, const char *name, const char *how)
{
    Statistic *first = tables[port].items, *statistic = first;
    while (statistic < first + tables[port].count && !same(statistic->name, name))
        statistic++;
    if (statistic == first + LENGTH(tables->items))
        return false;

    char *unit = NULL;
    uint64_t number = strtoull(how, &unit, 10), value = value_of(statistic);
    bool rate = same(unit, "/s");
    tables[port].count += statistic == first + tables[port].count;
    *statistic =
        (Statistic){.value = rate ? value : number, .per_second = rate ? number : 0, .set_at = sim_now};
    SET_TEXT(statistic->name, "%s", name);
    return rate || !*unit;
}

int fake_statistics_answer(unsigned port, void *request)
{
    const Statistic *items = tables[port].items;
    unsigned count = tables[port].count;
    struct ethtool_sset_info *info = request;
    struct ethtool_gstrings *strings = request;
    struct ethtool_stats *values = request;

    if (count == 0)
        return -EOPNOTSUPP;
    if (info->cmd == ETHTOOL_GSSET_INFO && info->sset_mask == 1U << ETH_SS_STATS) {
        info->data[0] = count;
    } else if (strings->cmd == ETHTOOL_GSTRINGS && strings->string_set == ETH_SS_STATS) {
        for (strings->len = 0; strings->len < count; strings->len++)
            memcpy(strings->data + (size_t)strings->len * ETH_GSTRING_LEN, items[strings->len].name,
                   ETH_GSTRING_LEN);
    } else if (values->cmd == ETHTOOL_GSTATS) {
        for (values->n_stats = 0; values->n_stats < count; values->n_stats++)
            values->data[values->n_stats] = value_of(&items[values->n_stats]);
    } else {
        return -EOPNOTSUPP;
    }
    return 0;
}
