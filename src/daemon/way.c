#include "roced/daemon/way.h"

Way way_of(const Group *group, const Key *key)
{
    static const struct {
        const char *prefix;
        Way way;
    } ways[] = {
        {"mtu", WAY_MTU},
        {"pause", WAY_PAUSE},
        {"priv-flags", WAY_PRIV_FLAGS},
        {"pfc-stall-timeout", WAY_UNHEARD},
        {"dcbx", WAY_DCB},
        {"trust", WAY_DCB},
        {"dscp-map", WAY_DCB},
        {"roce-priority", WAY_DCB},
        {"pfc", WAY_DCB},
        {"cable-length", WAY_DCB},
        {"ets.", WAY_DCB},
        {"buffers.", WAY_DCB},
    };

    for (size_t i = 0; i < ELEMENTSOF(ways); i++)
        if (startswith(key->name, ways[i].prefix))
            return ways[i].way;
    return group->files ? WAY_FILE : WAY_UNHEARD;
}
