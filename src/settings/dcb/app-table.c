#include "roced/settings/dcb/app-table.h"

bool app_is_roce(const struct dcb_app *app)
{
    return app->selector == IEEE_8021QAZ_APP_SEL_DGRAM && app->protocol == ROCE_V2_PORT;
}

bool app_is_dscp(const struct dcb_app *app)
{
    return app->selector == IEEE_8021QAZ_APP_SEL_DSCP && app->protocol < DSCPS;
}

bool app_table_trusts_dscp(const DcbState *dcb)
{
    for (size_t i = 0; i < dcb->n_apps; i++)
        if (app_is_dscp(&dcb->apps[i]))
            return true;
    return false;
}

Value app_table_dscp_map(const DcbState *dcb, const Value *want)
{
    Value found = {0};
    memset(found.map, DSCP_UNMAPPED, sizeof(found.map));
    for (const struct dcb_app *app = dcb->apps; app < dcb->apps + dcb->n_apps; app++) {
        if (!app_is_dscp(app))
            continue;
        uint8_t *priority = &found.map[app->protocol];
        if (*priority == DSCP_UNMAPPED || (want && *priority == want->map[app->protocol]))
            *priority = app->priority;
    }
    return found;
}
