#include "roced/tools/export/keyless.h"

#include "roced/base/sysroot.h"
#include "roced/device/rdma.h"
#include "roced/settings/dcb/app-table.h"

static void note(const Port *port, Strv *notes, const char *what)
{
    AUTO_FREE char *line = xasprintf(
        "%s: %s is left out: no key holds it; keep its command in an on-ready unit", port->name, what);
    strv_take(notes, printable(line));
}

static void find_app_entries(Target *target, Strv *notes)
{
    static const char *const selectors[] = {
        [IEEE_8021QAZ_APP_SEL_ETHERTYPE] = "EtherType",
        [IEEE_8021QAZ_APP_SEL_STREAM] = "TCP port",
        [IEEE_8021QAZ_APP_SEL_DGRAM] = "UDP port",
        [IEEE_8021QAZ_APP_SEL_ANY] = "TCP and UDP port",
    };
    const DcbState *dcb = NULL;

    /* What a firmware agent has learned, it learns again. */
    if (target->port->vf || target_dcb(target, &dcb) < 0 ||
        (dcb->has_dcbx && !(dcb->dcbx & DCB_CAP_DCBX_HOST)))
        return;
    for (const struct dcb_app *app = dcb->apps; app < dcb->apps + dcb->n_apps; app++) {
        if (app->selector == IEEE_8021QAZ_APP_SEL_DSCP || (app_is_roce(app) && target->quirks->roce_app))
            continue;
        const char *selector = app->selector < ELEMENTSOF(selectors) ? selectors[app->selector] : NULL;
        AUTO_FREE char *what = xasprintf(app->selector == IEEE_8021QAZ_APP_SEL_ETHERTYPE
                                             ? "the APP entry from %s %#x to priority %u"
                                             : "the APP entry from %s %u to priority %u",
                                         selector ?: "protocol", app->protocol, app->priority);
        note(target->port, notes, what);
    }
}

static void find_address_rules(const Port *port, Strv *notes)
{
    VEC_FOREACH(rdma, &port->rdma) {
        AUTO_STRV lines = {0};
        (void)lines_read(&lines, RDMA_CLASS_DIR "/%s/tc/%u/traffic_class", rdma->device, rdma->number);
        VEC_FOREACH(line, &lines) {
            AUTO_FREE char *what = xasprintf("the traffic_class rule %s", strip(*line));
            if (strstr(*line, "_ip"))
                note(port, notes, what);
        }
    }
}

void keyless_state_find(Target *target, Strv *notes)
{
    find_app_entries(target, notes);
    find_address_rules(target->port, notes);
}
