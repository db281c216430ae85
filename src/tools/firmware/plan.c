#include "roced/tools/firmware/plan.h"

#include <signal.h>

#include "roced/cli/progress.h"
#include "roced/device/adapter.h"
#include "roced/device/firmware.h"
#include "roced/device/vendor-tool.h"
#include "roced/report/journal.h"
#include "roced/settings/group.h"

void firmware_plan_done(FirmwarePlan *plan)
{
    VEC_FOREACH(item, &plan->items) {
        free(item->key);
        free(item->name);
        free(item->want);
        free(item->source);
        free(item->current);
        free(item->next_boot);
        free(item->assignment);
        free(item->detail);
    }
    VEC_FREE(&plan->items);
    strv_done(&plan->functions);
}

static char *system_image_guid(const Port *port)
{
    AUTO_FREE char *guid = NULL;
    if (port->rdma.count == 0 || !port->rdma.items[0].pci[0] ||
        attr_read(AT_FDCWD, &guid, RDMA_DEVICE_PATH "/sys_image_guid", HOST_ROOT,
                  port->rdma.items[0].device) < 0)
        return NULL;
    return guid[strspn(guid, "0:")] ? TAKE(guid) : NULL;
}

bool ports_share_card(const Port *a, const Port *b)
{
    if (strncmp(a->pci, b->pci, strcspn(a->pci, ".") + 1) == 0)
        return true;

    /* A Socket Direct card is on two buses. */
    AUTO_FREE char *one = system_image_guid(a), *other = system_image_guid(b);
    return one && other && streq(one, other);
}

static void set_status(FirmwareItem *item, ItemStatus status, const char *detail)
{
    item->status = status;
    string_set(&item->detail, detail);
}

void firmware_plan_add(FirmwarePlan *plan, const Config *config, const Port *port)
{
    AUTO_SETTINGS declared = {0};
    (void)config_resolve_port(config, port, &declared);
    VEC_FOREACH(setting, &declared) {
        if (!streq(setting->key->name, "firmware"))
            continue;
        const char *lack = setting->group->lacks(port, setting->key);
        FirmwareItem item = {
            .port = port,
            .key = xstrdup(setting->name),
            .name = firmware_parameter_name(port, setting_member(setting)),
            .want = xstrdup(setting->want.text),
            .source = xstrdup(setting->source),
            .settled = lack || setting->conflict,
        };
        if (item.settled)
            set_status(&item, lack ? ITEM_UNSUPPORTED : ITEM_CONFLICT, lack ?: setting->conflict);
        else
            strv_add_unique(&plan->functions, port->pci);
        VEC_PUSH(&plan->items, item);
    }
}

static bool belongs_to(const FirmwareItem *item, const char *address)
{
    return !item->settled && streq(item->port->pci, address);
}

static void judge_item(FirmwareItem *item, const FirmwareTable *table, const char *error)
{
    const FirmwareParameter *parameter = firmware_table_find(table, item->name);
    string_take(&item->current, parameter ? firmware_value_format(&parameter->current, item->want) : NULL);
    string_take(&item->next_boot,
                parameter ? firmware_value_format(&parameter->next_boot, item->want) : NULL);
    string_take(&item->assignment, parameter ? firmware_assignment(parameter, item->want) : NULL);

    AUTO_FREE char *absence = parameter ? NULL : firmware_explain_absence(table);
    if (error)
        set_status(item, ITEM_UNKNOWN, error);
    else if (!parameter)
        set_status(item, table->partial ? ITEM_UNKNOWN : ITEM_UNSUPPORTED, absence);
    else if (!item->next_boot)
        set_status(item, ITEM_UNKNOWN, "the tool could not read its value");
    else if (firmware_compare(parameter, item->want) == FIRMWARE_OK)
        set_status(item, ITEM_OK, NULL);
    else if (firmware_compare(parameter, item->want) == FIRMWARE_RESET_PENDING)
        set_status(item, ITEM_RESET_PENDING, NULL);
    else if (parameter->read_only)
        set_status(item, ITEM_UNSUPPORTED, "this parameter is read-only");
    else if (startswith(item->next_boot, "Array["))
        set_status(item, ITEM_UNSUPPORTED, "this is an array; name an element, as in NAME[0]");
    else
        set_status(item, ITEM_DIFFERS, NULL);
}

static void refresh_function(FirmwarePlan *plan, const char *address)
{
    AUTO_STRV names = {0};
    VEC_FOREACH(item, &plan->items)
        if (belongs_to(item, address))
            strv_add(&names, item->name);

    AUTO_FIRMWARE_TABLE table = {0};
    AUTO_FREE char *error = NULL;
    progress_show("Reading the firmware parameters of %s", address);
    (void)firmware_query(address, &names, VENDOR_TOOL_TIMEOUT, &table, &error);
    progress_end();
    VEC_FOREACH(item, &plan->items)
        if (belongs_to(item, address))
            judge_item(item, &table, error);
}

static bool share_parameter(const FirmwareItem *a, const FirmwareItem *b)
{
    if (strcasecmp(a->name, b->name) != 0 || !a->assignment || !b->assignment)
        return false;
    return firmware_is_per_function(a->name) ? streq(a->port->pci, b->port->pci)
                                             : ports_share_card(a->port, b->port);
}

static bool disagree(const FirmwareItem *a, const FirmwareItem *b)
{
    /* The tool shows a label's number only for the value that the card has. */
    bool both_met = a->status <= ITEM_RESET_PENDING && b->status <= ITEM_RESET_PENDING;
    return share_parameter(a, b) && !both_met && strcasecmp(a->assignment, b->assignment) != 0;
}

void firmware_plan_refresh(FirmwarePlan *plan)
{
    VEC_FOREACH(address, &plan->functions)
        refresh_function(plan, *address);

    VEC_FOREACH(item, &plan->items)
        VEC_FOREACH(other, &plan->items)
            if (disagree(item, other)) {
                AUTO_FREE char *detail =
                    xasprintf("%s wants %s, but %s wants %s for %s on the same card", item->source,
                              item->want, other->source, other->want, other->port->name);
                set_status(item, ITEM_CONFLICT, detail);
            }
}

/* A tool dies with its parent, and a reset may well cut the SSH session that asked for it. Signals wait
 * until the tool is done and the journal has the result. */
static sigset_t hold_signals(void)
{
    sigset_t held, before;
    sigemptyset(&held);
    sigaddset(&held, SIGHUP);
    sigaddset(&held, SIGINT);
    sigaddset(&held, SIGQUIT);
    sigaddset(&held, SIGTERM);
    sigprocmask(SIG_BLOCK, &held, &before);
    return before;
}

static void release_signals(const sigset_t *before)
{
    sigprocmask(SIG_SETMASK, before, NULL);
}

static void log_request(Event event)
{
    event.cause = CAUSE_REQUEST;
    event.has_caller = true;
    event.caller = getuid();
    journal_event(&event);
}

static bool is_due(const FirmwareItem *item, const char *address)
{
    return belongs_to(item, address) && item->status == ITEM_DIFFERS;
}

static void conclude_write(FirmwareItem *item, const char *old_value, const char *error)
{
    item->written = item->status <= ITEM_RESET_PENDING;
    if (!item->written && item->status != ITEM_UNKNOWN)
        set_status(item, ITEM_FAILED, error ?: "the tool reported success, but Next Boot did not change");
    log_request((Event){
        .kind = item->written ? EVENT_APPLIED : EVENT_FAILED,
        .port = item->port->name,
        .key = item->key,
        .old_value = old_value,
        .new_value = item->want,
        .source = item->source,
        .detail = item->written ? "in flash, for the next reset" : item->detail,
    });
}

static void apply_function(FirmwarePlan *plan, const char *address)
{
    /* Another function of the card may just have written what they share. */
    refresh_function(plan, address);

    AUTO_STRV assignments = {0};
    AUTO_STRV old_values = {0};
    VEC(FirmwareItem *) due = {0};
    VEC_FOREACH(item, &plan->items)
        if (is_due(item, address)) {
            strv_add_unique(&assignments, item->assignment);
            strv_add(&old_values, item->next_boot);
            VEC_PUSH(&due, item);
        }
    if (due.count == 0)
        return;

    CLEANUP(release_signals) UNUSED sigset_t before = hold_signals();
    AUTO_FREE char *error = NULL;
    bool needs_power_cycle = false;
    progress_show("Writing to the flash of %s", address);
    (void)firmware_set(address, &assignments, &needs_power_cycle, &error);
    progress_end();
    plan->needs_power_cycle |= needs_power_cycle;

    /* A write that failed may still have taken in part. */
    refresh_function(plan, address);
    for (size_t i = 0; i < due.count; i++)
        conclude_write(due.items[i], old_values.items[i], error);
    VEC_FREE(&due);
}

void firmware_plan_apply(FirmwarePlan *plan)
{
    AUTO_STRV addresses = {0};
    VEC_FOREACH(item, &plan->items)
        if (item->status == ITEM_DIFFERS)
            strv_add_unique(&addresses, item->port->pci);
    VEC_FOREACH(address, &addresses)
        apply_function(plan, *address);
}

int firmware_activate(const Port *port, char **error)
{
    CLEANUP(release_signals) UNUSED sigset_t before = hold_signals();
    /* Logged first, since the host may not survive it. */
    AUTO_FREE char *detail =
        xasprintf("resetting the card at %s to activate its firmware parameters", port->pci);
    log_request((Event){.kind = EVENT_APPLIED, .port = port->name, .detail = detail});

    int r = firmware_reset(port->pci, error);
    if (r < 0)
        log_request((Event){.kind = EVENT_FAILED, .port = port->name, .detail = *error});
    return r;
}

size_t firmware_plan_count(const FirmwarePlan *plan, ItemStatus status)
{
    size_t count = 0;
    VEC_FOREACH(item, &plan->items)
        count += item->status == status;
    return count;
}

const char *item_status_name(ItemStatus status)
{
    static const char *const names[ITEM_STATUS_COUNT] = {
        [ITEM_OK] = "ok",
        [ITEM_RESET_PENDING] = "reset-pending",
        [ITEM_DIFFERS] = "differs",
        [ITEM_UNSUPPORTED] = "unsupported",
        [ITEM_CONFLICT] = "conflict",
        [ITEM_FAILED] = "failed",
        [ITEM_UNKNOWN] = "unknown",
    };
    return names[status];
}

json_object *firmware_plan_to_json(const FirmwarePlan *plan, bool reset)
{
    ItemStatus worst = ITEM_OK;
    bool changed = reset;
    json_object *parameters = json_new_array();
    VEC_FOREACH(item, &plan->items) {
        worst = MAX(worst, item->status);
        changed |= item->written;

        json_object *entry = json_push(parameters, json_new_object());
        json_set_string(entry, "port", item->port->name);
        json_set_string(entry, "pci", item->port->pci);
        json_set_string(entry, "key", item->key);
        json_set_string(entry, "name", item->name);
        json_set_string(entry, "want", item->want);
        json_set_string(entry, "current", item->current);
        json_set_string(entry, "next_boot", item->next_boot);
        json_set_string(entry, "status", item_status_name(item->status));
        json_set_bool(entry, "written", item->written);
        json_set_string(entry, "source", item->source);
        json_set_string(entry, "detail", strempty(item->detail));
    }

    json_object *object = json_new_object();
    json_set_string(object, "state", item_status_name(worst));
    json_set_bool(object, "changed", changed);
    json_set_bool(object, "needs_power_cycle", plan->needs_power_cycle);
    json_set(object, "parameters", parameters);
    return object;
}
