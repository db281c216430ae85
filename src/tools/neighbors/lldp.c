#include "roced/tools/neighbors/lldp.h"

#include <arpa/inet.h>

#define ETHERTYPE_QINQ 0x88a8
#define TLV_LENGTH_BITS 9

enum {
    TLV_END,
    TLV_CHASSIS,
    TLV_PORT,
    TLV_TTL,
    TLV_PORT_DESCRIPTION,
    TLV_SYSTEM_NAME,
    TLV_ORGANIZATION = 127,
};

/* The subtypes of an identifier that are not text. */
enum {
    PORT_ID_MAC = 3,
    CHASSIS_ID_MAC = 4,
};

/* An OUI and a subtype. */
enum {
    IEEE_ETS = 0x0080c209,
    IEEE_ETS_RECOMMENDATION = 0x0080c20a,
    IEEE_PFC = 0x0080c20b,
    IEEE_APP = 0x0080c20c,
    IEEE_MAX_FRAME = 0x00120f04,
    INTEL_CIN = 0x001b2101,
    INTEL_CEE = 0x001b2102,
};

#define IEEE_WILLING 0x80
#define IEEE_ETS_SIZE 21
#define IEEE_APP_SIZE 3

enum {
    CEE_GROUPS = 2,
    CEE_PFC = 3,
    CEE_APP = 4,
};

#define CEE_HEADER_SIZE 4
#define CEE_ENABLED 0x80
#define CEE_WILLING 0x40
#define CEE_GROUPS_SIZE 13
#define CEE_APP_SIZE 6

/* What is left to read. Every read goes through take(), which yields zeroes past the end. */
typedef struct Bytes {
    const uint8_t *data;
    size_t length;
} Bytes;

static Bytes take(Bytes *bytes, size_t length)
{
    Bytes taken = {bytes->data, MIN(length, bytes->length)};

    bytes->data += taken.length;
    bytes->length -= taken.length;
    return taken;
}

static uint32_t take_number(Bytes *bytes, size_t size)
{
    Bytes taken = take(bytes, size);
    uint32_t number = 0;

    for (size_t i = 0; i < taken.length; i++)
        number = number << 8 | taken.data[i];
    return number;
}

static uint8_t take_byte(Bytes *bytes)
{
    return (uint8_t)take_number(bytes, 1);
}

/* 1 for a TLV, 0 at the end, -EBADMSG for one that is longer than what is left. */
static int take_tlv(Bytes *bytes, unsigned *ret_type, Bytes *ret_value)
{
    if (bytes->length < 2)
        return 0;

    uint32_t header = take_number(bytes, 2);
    size_t length = header & ((1U << TLV_LENGTH_BITS) - 1);
    *ret_type = header >> TLV_LENGTH_BITS;
    if (*ret_type == TLV_END)
        return 0;
    if (length > bytes->length)
        return -EBADMSG;
    *ret_value = take(bytes, length);
    return 1;
}

static char *format_text(Bytes bytes)
{
    AUTO_TEXT text = {0};

    /* Some agents send the terminator along. */
    while (bytes.length > 0 && bytes.data[bytes.length - 1] == 0)
        bytes.length--;
    for (size_t i = 0; i < bytes.length; i++)
        if (bytes.data[i] == 0)
            text_add(&text, "\\x00");
        else
            text_add_bytes(&text, bytes.data + i, 1);
    return printable(text_string(&text));
}

static char *format_hex(Bytes bytes)
{
    AUTO_TEXT text = {0};

    for (size_t i = 0; i < bytes.length; i++)
        text_addf(&text, "%s%02x", i > 0 ? ":" : "", bytes.data[i]);
    return text_take(&text);
}

/* In both kinds of identifier, the subtype of a network address follows that of a MAC address. */
static char *format_identifier(Bytes value, unsigned mac_subtype)
{
    unsigned subtype = take_byte(&value);
    char address[INET6_ADDRSTRLEN];

    if (subtype == mac_subtype)
        return format_hex(value);
    if (subtype != mac_subtype + 1)
        return format_text(value);

    unsigned iana_family = take_byte(&value);
    if (iana_family == 1 && value.length == sizeof(struct in_addr))
        return xstrdup(inet_ntop(AF_INET, value.data, address, sizeof(address)));
    if (iana_family == 2 && value.length == sizeof(struct in6_addr))
        return xstrdup(inet_ntop(AF_INET6, value.data, address, sizeof(address)));
    return format_hex(value);
}

/* The part that IEEE and CEE have in common: a nibble for each priority, a byte for each class. */
static void take_classes(Bytes *value, EtsTables *ets)
{
    for (unsigned priority = 0; priority < PRIORITIES; priority += 2) {
        uint8_t pair = take_byte(value);
        ets->prio_tc[priority] = pair >> 4;
        ets->prio_tc[priority + 1] = pair & 0x0f;
    }
    for (unsigned tc = 0; tc < PRIORITIES; tc++)
        ets->share[tc] = take_byte(value);
}

static void take_ieee_ets(Bytes *value, EtsTables *ets)
{
    take_classes(value, ets);
    for (unsigned tc = 0; tc < PRIORITIES; tc++)
        ets->tsa[tc] = take_byte(value);
}

static void add_app(Dcbx *dcbx, LldpApp app)
{
    if (dcbx->apps.count < LLDP_APPS_MAX)
        VEC_PUSH(&dcbx->apps, app);
}

/* The decoders of single TLVs return false for a wrong length. A longer one may be a later revision. */
static bool decode_ieee(uint32_t kind, Bytes value, Dcbx *dcbx)
{
    size_t length = value.length;
    uint8_t flags = take_byte(&value);

    if (kind == IEEE_ETS && length >= IEEE_ETS_SIZE) {
        dcbx->has_ets = true;
        dcbx->ets_willing = flags & IEEE_WILLING;
        take_ieee_ets(&value, &dcbx->ets);
    } else if (kind == IEEE_ETS_RECOMMENDATION && length >= IEEE_ETS_SIZE) {
        dcbx->has_recommendation = true;
        take_ieee_ets(&value, &dcbx->recommendation);
    } else if (kind == IEEE_PFC && length >= 2) {
        dcbx->has_pfc = true;
        dcbx->pfc_willing = flags & IEEE_WILLING;
        dcbx->pfc_capability = flags & 0x0f;
        dcbx->pfc = take_byte(&value);
    } else if (kind == IEEE_APP && length % IEEE_APP_SIZE == 1) {
        while (value.length > 0) {
            uint8_t head = take_byte(&value);
            add_app(dcbx, (LldpApp){head & 0x07, head >> 5, (uint16_t)take_number(&value, 2)});
        }
    } else {
        return false;
    }
    dcbx->dialect = DIALECT_IEEE;
    return true;
}

static void take_cee_app(Bytes *value, Dcbx *dcbx)
{
    uint16_t protocol = (uint16_t)take_number(value, 2);
    /* The selector is the low two bits of an OUI's first byte. */
    unsigned selector = take_number(value, 3) >> 16 & 0x03;
    uint8_t mask = take_byte(value);

    for (uint8_t priority = 0; selector <= 1 && priority < PRIORITIES; priority++)
        if (priority_in(mask, priority))
            add_app(dcbx, (LldpApp){selector == 0 ? APP_ETHERTYPE : APP_ANY_PORT, priority, protocol});
}

static bool decode_cee_feature(unsigned type, Bytes value, Dcbx *dcbx)
{
    if (type < CEE_GROUPS || type > CEE_APP)
        return true;
    if (value.length < CEE_HEADER_SIZE)
        return false;

    /* Two versions, the flags, a subtype. */
    uint8_t flags = (uint8_t)(take_number(&value, CEE_HEADER_SIZE) >> 8);
    bool enabled = flags & CEE_ENABLED;

    if (type == CEE_GROUPS && value.length >= CEE_GROUPS_SIZE) {
        dcbx->has_ets = enabled;
        dcbx->ets_willing = flags & CEE_WILLING;
        take_classes(&value, &dcbx->ets);
        memset(dcbx->ets.tsa, ETS_SHARED, sizeof(dcbx->ets.tsa));
    } else if (type == CEE_PFC && value.length >= 2) {
        uint8_t mask = take_byte(&value);
        dcbx->has_pfc = true;
        dcbx->pfc_willing = flags & CEE_WILLING;
        dcbx->pfc = enabled ? mask : 0;
        dcbx->pfc_capability = take_byte(&value);
    } else if (type == CEE_APP && value.length % CEE_APP_SIZE == 0) {
        while (enabled && value.length > 0)
            take_cee_app(&value, dcbx);
    } else {
        return false;
    }
    return true;
}

static bool decode_cee(Bytes features, Dcbx *dcbx)
{
    bool sound = true;
    unsigned type = 0;
    Bytes value;
    int r = 0;

    dcbx->dialect = DIALECT_CEE;
    while ((r = take_tlv(&features, &type, &value)) > 0)
        sound &= decode_cee_feature(type, value, dcbx);
    return sound && r == 0;
}

static bool decode_organization(Bytes value, Neighbor *neighbor, Dcbx *legacy)
{
    if (value.length < 4)
        return false;

    uint32_t kind = take_number(&value, 4);
    switch (kind) {
    case IEEE_ETS:
    case IEEE_ETS_RECOMMENDATION:
    case IEEE_PFC:
    case IEEE_APP:
        return decode_ieee(kind, value, &neighbor->dcbx);
    case INTEL_CEE:
        return decode_cee(value, legacy);
    case INTEL_CIN:
        legacy->dialect = MAX(legacy->dialect, DIALECT_CIN);
        return true;
    case IEEE_MAX_FRAME:
        if (value.length < 2)
            return false;
        neighbor->max_frame = take_number(&value, 2);
        return true;
    default:
        return true;
    }
}

static int decode_mandatory(Bytes *bytes, Neighbor *neighbor)
{
    for (unsigned expected = TLV_CHASSIS; expected <= TLV_TTL; expected++) {
        unsigned type = 0;
        Bytes value;
        if (take_tlv(bytes, &type, &value) <= 0 || type != expected || value.length < 2)
            return -EBADMSG;
        if (type == TLV_CHASSIS)
            neighbor->chassis = format_identifier(value, CHASSIS_ID_MAC);
        else if (type == TLV_PORT)
            neighbor->port_id = format_identifier(value, PORT_ID_MAC);
        else
            neighbor->ttl = take_number(&value, 2);
    }
    return 0;
}

static int decode_optional(Bytes *bytes, Neighbor *neighbor)
{
    Dcbx legacy = {0};
    unsigned type = 0;
    Bytes value;
    int r = 0;

    while ((r = take_tlv(bytes, &type, &value)) > 0) {
        if (type == TLV_PORT_DESCRIPTION)
            string_take(&neighbor->port_description, format_text(value));
        else if (type == TLV_SYSTEM_NAME)
            string_take(&neighbor->system, format_text(value));
        else if (type == TLV_ORGANIZATION && !decode_organization(value, neighbor, &legacy))
            neighbor->bad_tlvs++;
    }
    if (neighbor->dcbx.dialect == DIALECT_NONE)
        neighbor->dcbx = legacy;
    else
        VEC_FREE(&legacy.apps);
    return r;
}

int lldp_decode(const uint8_t *frame, size_t length, Neighbor *ret)
{
    AUTO_NEIGHBOR neighbor = {0};
    Bytes bytes = {frame, length};

    if (length < ETH_HLEN)
        return -ENOMSG;
    (void)take(&bytes, ETH_ALEN);
    memcpy(neighbor.source, take(&bytes, ETH_ALEN).data, ETH_ALEN);

    uint32_t ethertype = take_number(&bytes, 2);
    while (ethertype == ETHERTYPE_VLAN || ethertype == ETHERTYPE_QINQ) {
        (void)take(&bytes, 2);
        ethertype = take_number(&bytes, 2);
    }
    if (ethertype != LLDP_ETHERTYPE)
        return -ENOMSG;

    int r = decode_mandatory(&bytes, &neighbor);
    if (r >= 0)
        r = decode_optional(&bytes, &neighbor);
    if (r < 0)
        return r;
    *ret = TAKE(neighbor);
    return 0;
}

void neighbor_done(Neighbor *neighbor)
{
    free(neighbor->chassis);
    free(neighbor->port_id);
    free(neighbor->port_description);
    free(neighbor->system);
    VEC_FREE(&neighbor->dcbx.apps);
    *neighbor = (Neighbor){0};
}

const char *dialect_name(DcbxDialect dialect)
{
    static const char *const names[] = {"none", "cin", "cee", "ieee"};

    return names[dialect];
}

const char *app_selector_name(uint8_t selector)
{
    static const char *const names[] = {"reserved", "ethertype", "tcp-port", "udp-port", "port", "dscp"};

    return names[selector < ELEMENTSOF(names) ? selector : 0];
}

const char *tsa_name(uint8_t tsa)
{
    static const char *const names[] = {"strict", "credit-shaper", "ets"};

    if (tsa == ETS_VENDOR)
        return "vendor";
    return tsa < ELEMENTSOF(names) ? names[tsa] : "reserved";
}
