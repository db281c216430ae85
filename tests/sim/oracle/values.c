#include "oracle/values.h"

const char *const val_key_names[KEY_COUNT] = {
    "dcbx",
    "trust",
    "dscp-map",
    "ets.prio-tc",
    "ets.tsa",
    "ets.share",
    "pfc",
    "buffers.prio-buffer",
    "buffers.size",
    "pause",
    "mtu",
    "ecn.np",
    "ecn.rp",
    "ecn.cnp-dscp",
    "ecn.cnp-priority",
    "force-tos",
    "tos",
    "roce-version",
    "max-read-request",
};

#define SWITCH_KEYS (BIT(KEY_PAUSE) | BIT(KEY_ECN_NP))
#define PRIORITY_KEYS (BIT(KEY_PFC) | BIT(KEY_ECN_RP))
#define CNP_KEYS (BIT(KEY_CNP_DSCP) | BIT(KEY_CNP_PRIORITY))
#define ECN_KEYS (BIT(KEY_ECN_NP) | BIT(KEY_ECN_RP))
#define RDMA_CM_KEYS (BIT(KEY_TOS) | BIT(KEY_ROCE_VERSION))

static const struct {
    Keys keys;
    const char *word;
    uint32_t number;
} words[] = {
    {BIT(KEY_DCBX), "host", 1},
    {BIT(KEY_DCBX), "firmware", 0},
    {BIT(KEY_TRUST), "dscp", 1},
    {BIT(KEY_TRUST), "pcp", 0},
    {SWITCH_KEYS, "on", 1},
    {SWITCH_KEYS, "off", 0},
    {BIT(KEY_TSA), "ets", IEEE_8021QAZ_TSA_ETS},
    {BIT(KEY_TSA), "strict", IEEE_8021QAZ_TSA_STRICT},
    {BIT(KEY_FORCE_TOS), "off", NOT_FORCED},
    {BIT(KEY_DSCP_MAP), "none", UNMAPPED},
};

Key val_key_called(const char *name)
{
    Key key = 0;
    while (key < KEY_COUNT && !same(name, val_key_names[key]))
        key++;
    return key;
}

Keys val_keys_of_part(Part part)
{
    static const Keys dcb[] = {BIT(KEY_DCBX), BIT(KEY_TRUST) | BIT(KEY_DSCP_MAP), ETS_KEYS, BIT(KEY_PFC),
                               BUFFER_KEYS};
    return part < PART_PAUSE ? dcb[part] : BIT(KEY_PAUSE + part - PART_PAUSE);
}

Part val_part_of_key(Key key)
{
    Part part = 0;
    while (!(val_keys_of_part(part) & BIT(key)))
        part++;
    return part;
}

Keys val_supported_keys(const Nic *nic)
{
    bool is_mlx5 = nic->driver == DRIVER_MLX5;
    Keys keys = RDMA_CM_KEYS | BIT(KEY_MTU) | (is_mlx5 && machine.ofed ? BIT(KEY_FORCE_TOS) : 0);
    if (nic->pf)
        return keys;
    keys |= (DCB_KEYS & ~BUFFER_KEYS) | BIT(KEY_PAUSE) | BIT(KEY_READ_REQUEST);
    return is_mlx5 ? keys | BUFFER_KEYS | CNP_KEYS | (machine.ofed ? ECN_KEYS : 0) : keys;
}

Nic *val_holder(const Nic *nic, Key key)
{
    Keys of_rdma_device = RDMA_CM_KEYS | BIT(KEY_FORCE_TOS) | (machine.ofed ? 0 : CNP_KEYS);
    return BIT(key) & of_rdma_device ? nic_rdma_owner(nic) : (Nic *)nic;
}

Keys val_reachable_keys(const Nic *nic)
{
    Keys keys = nic->present ? val_supported_keys(nic) : 0;
    if (!nic_has_dcb(nic))
        keys &= ~DCB_KEYS;
    if (!machine.has_rdma_cm || !nic_rdma_owner(nic)->rdma.present)
        keys &= ~RDMA_CM_KEYS;
    FOR_KEYS(key, keys & (ECN_KEYS | CNP_KEYS | BIT(KEY_FORCE_TOS)))
        if (!sysfs_file_of(val_holder(nic, key), PART_PAUSE + key - KEY_PAUSE))
            keys &= ~BIT(key);
    return keys;
}

unsigned val_priority(const Val *map, unsigned dscp)
{
    return map->n[dscp / 8] >> dscp % 8 * 4 & 15;
}

void val_set_priority(Val *map, unsigned dscp, unsigned priority)
{
    map->n[dscp / 8] = (map->n[dscp / 8] & ~(15U << dscp % 8 * 4)) | priority << dscp % 8 * 4;
}

Val val_default_map(void)
{
    Val map;
    for (unsigned priority = 0; priority < 8; priority++)
        map.n[priority] = priority * 0x11111111U;
    return map;
}

static Val widen(const uint8_t bytes[8])
{
    Val value;
    for (unsigned i = 0; i < 8; i++)
        value.n[i] = bytes[i];
    return value;
}

/* Of two entries, the one that the hardware uses. */
static unsigned listed_priority(const Held *held, unsigned dscp)
{
    uint8_t listed = held->listed[dscp];
    return listed & BIT(held->priority[dscp]) ? held->priority[dscp] : __builtin_ctz(listed | BIT(UNMAPPED));
}

Val val_in(const Held *held, Key key)
{
    static const uint8_t no_entries[DSCP_COUNT];
    Val value = {0};
    switch (key) {
    case KEY_DCBX:
        return (Val){{held->dcbx & DCB_CAP_DCBX_HOST}};
    case KEY_TRUST:
        return (Val){{memcmp(held->listed, no_entries, DSCP_COUNT) != 0}};
    case KEY_DSCP_MAP:
        for (unsigned dscp = 0; dscp < DSCP_COUNT; dscp++)
            value.n[dscp / 8] |= listed_priority(held, dscp) << dscp % 8 * 4;
        return value;
    case KEY_PRIO_TC:
        return widen(held->ets.prio_tc);
    case KEY_TSA:
        return widen(held->ets.tc_tsa);
    case KEY_SHARE:
        return widen(held->ets.tc_tx_bw);
    case KEY_PFC:
        return (Val){{held->pfc}};
    case KEY_PRIO_BUFFER:
        return widen(held->buffers.prio2buffer);
    case KEY_BUFFER_SIZE:
        memcpy(value.n, held->buffers.buffer_size, sizeof(value.n));
        return value;
    default:
        return (Val){{held->numbers[key - KEY_PAUSE]}};
    }
}

Val val_of(const Nic *nic, Key key)
{
    return val_in(&val_holder(nic, key)->held, key);
}

bool val_trust_is_hollow(const Held *held)
{
    return val_in(held, KEY_TRUST).n[0] != held->trusts_dscp;
}

bool val_equal(const Val *a, const Val *b)
{
    return memcmp(a, b, sizeof(*a)) == 0;
}

Keys val_changes(const Held *before, const Held *now)
{
    Keys changes = 0;
    FOR_KEYS(key, ALL_KEYS) {
        Val old = val_in(before, key), new = val_in(now, key);
        changes |= val_equal(&old, &new) ? 0 : BIT(key);
    }
    return changes;
}

bool val_satisfies(Key key, const Val *have, const Val *want)
{
    if (key != KEY_DSCP_MAP || val_equal(have, want))
        return val_equal(have, want);
    for (unsigned dscp = 0; dscp < DSCP_COUNT; dscp++)
        if (val_priority(want, dscp) != UNMAPPED && val_priority(want, dscp) != val_priority(have, dscp))
            return false;
    return true;
}

/* Skips what separates items. Returns false at the end, or at anything else than an item. */
static bool next_item(Key key, const char **at, uint32_t *ret)
{
    *at += strspn(*at, "[]{},: ");
    for (size_t i = 0; i < LENGTH(words); i++)
        if (words[i].keys & BIT(key) && after(*at, words[i].word)) {
            *at += strlen(words[i].word);
            *ret = words[i].number;
            return true;
        }
    if (**at < '0' || **at > '9')
        return false;
    *ret = strtoul(*at, (char **)at, 10);
    return true;
}

static bool parse_map(const char *text, Val *ret)
{
    for (uint32_t first = 0, priority = 0; next_item(KEY_DSCP_MAP, &text, &first);) {
        uint32_t last = *text == '-' ? strtoul(text + 1, (char **)&text, 10) : first;
        if (last >= DSCP_COUNT || !next_item(KEY_DSCP_MAP, &text, &priority) || priority > UNMAPPED)
            return false;
        while (first <= last)
            val_set_priority(ret, first++, priority);
    }
    return !*text;
}

bool val_parse(Key key, const char *text, Val *ret)
{
    if (key == KEY_DSCP_MAP)
        return parse_map(text, ret);

    unsigned count = 0;
    *ret = (Val){0};
    for (uint32_t item = 0; count < 8 && next_item(key, &text, &item); count++)
        if (BIT(key) & PRIORITY_KEYS)
            ret->n[0] |= BIT(item % 8);
        else
            ret->n[count] = item;
    return !text[strspn(text, "]")] &&
           (BIT(key) & PRIORITY_KEYS || count == (BIT(key) & (ETS_KEYS | BUFFER_KEYS) ? 8 : 1));
}

Spelling val_spell(Key key, const Val *value)
{
    Spelling spelling = {""};
    char *at = spelling.text;
    if (key == KEY_DSCP_MAP) {
        for (unsigned dscp = 0; dscp < DSCP_COUNT; dscp++)
            *at++ = "0123456789abcde-"[val_priority(value, dscp)];
    } else if (BIT(key) & (PRIORITY_KEYS | ETS_KEYS | BUFFER_KEYS)) {
        *at++ = '[';
        for (unsigned i = 0; i < 8; i++)
            if (!(BIT(key) & PRIORITY_KEYS) || value->n[0] & BIT(i))
                at +=
                    sprintf(at, "%s%u", at[-1] == '[' ? "" : ",", BIT(key) & PRIORITY_KEYS ? i : value->n[i]);
        *at = ']';
    } else {
        SET_TEXT(spelling.text, "%u", value->n[0]);
        for (size_t i = 0; i < LENGTH(words); i++)
            if (words[i].keys & BIT(key) && words[i].number == value->n[0])
                SET_TEXT(spelling.text, "%s", words[i].word);
    }
    return spelling;
}
