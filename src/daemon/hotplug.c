#include "roced/daemon/hotplug.h"

#include <libudev.h>

#include "roced/base/log.h"
#include "roced/device/rdma.h"

#define DRAIN_LIMIT 64
/* udev may be stopped, or may have dropped the event. Its own limit for one event is three minutes. */
#define SETTLE_CHECK (5 * USEC_PER_SEC)
#define SETTLE_PATIENCE (3 * USEC_PER_MINUTE)
/* For an RDMA device that is still in sight after its removal was announced. */
#define LEAVER_CHECK (20 * USEC_PER_MSEC)
#define LEAVER_PATIENCE (5 * USEC_PER_SEC)

DEFINE_CLEANUP(struct udev_device *, udev_device_unref)
#define AUTO_UDEV_DEVICE CLEANUP(udev_device_unrefp) struct udev_device

static bool udev_is_running(void)
{
    return access("/run/udev/control", F_OK) == 0;
}

bool hotplug_is_idle(const Manager *manager)
{
    if (!udev_is_running())
        return true;
    struct udev_queue *queue = must(udev_queue_new(manager->udev));
    bool empty = udev_queue_get_queue_is_empty(queue);
    udev_queue_unref(queue);
    return empty;
}

static bool udev_has_finished(const Manager *manager, const Link *link)
{
    if (!udev_is_running() ||
        (manager->udev_event && streq(udev_device_get_sysname(manager->udev_event), link->name)))
        return true;
    AUTO_UDEV_DEVICE *device = udev_device_new_from_subsystem_sysname(manager->udev, "net", link->name);
    return device && udev_device_get_is_initialized(device) &&
           !udev_device_get_property_value(device, "ID_RENAMING");
}

static bool is_idle(void *userdata)
{
    return hotplug_is_idle(userdata);
}

static int on_newcomer_timer(UNUSED sd_event_source *source, UNUSED uint64_t time, void *userdata)
{
    Manager *manager = userdata;
    manager->newcomer_timer_set = false;
    if (manager->engine.inventory.newcomers.count > 0)
        (void)inventory_scan(&manager->engine.inventory);
    manager->summary_due = true;
    engine_sync(&manager->engine);
    manager_schedule(manager);
    return 0;
}

static bool is_settled(const Link *link, usec_t since, void *userdata)
{
    Manager *manager = userdata;
    usec_t now = now_monotonic();
    manager->summary_due = true;
    if (udev_has_finished(manager, link) || now >= since + SETTLE_PATIENCE ||
        (now >= since + SETTLE_CHECK && hotplug_is_idle(manager)))
        return true;

    if (!manager->newcomer_timer_set)
        manager_set_timer(manager, &manager->newcomer_timer, now + SETTLE_CHECK, on_newcomer_timer);
    manager->newcomer_timer_set = true;
    return false;
}

static bool handle_interface(Manager *manager, struct udev_device *device)
{
    uint64_t ifindex = 0;
    if (startswith(udev_device_get_devpath(device), "/devices/virtual/") ||
        parse_number(strempty(udev_device_get_property_value(device, "IFINDEX")), 10, &ifindex) < 0)
        return false;

    /* After an add that carries a rename, a move follows. */
    if (udev_device_get_property_value(device, "ID_RENAMING"))
        return false;

    /* Of a port that is known already, rtnetlink tells all. */
    if (!inventory_find_ifindex(&manager->engine.inventory, (int)ifindex)) {
        manager->udev_event = streq_ptr(udev_device_get_action(device), "remove") ? NULL : device;
        (void)inventory_update_link(&manager->engine.inventory, (int)ifindex);
        manager->udev_event = NULL;
    }
    if (manager->engine.inventory.newcomers.count == 0 && TAKE(manager->newcomer_timer_set))
        manager_set_timer(manager, &manager->newcomer_timer, USEC_NEVER, on_newcomer_timer);
    return true;
}

static int on_leaver_timer(UNUSED sd_event_source *source, UNUSED uint64_t time, void *userdata)
{
    Manager *manager = userdata;
    inventory_scan_rdma(&manager->engine.inventory);
    engine_sync(&manager->engine);
    if (manager->leaver_wait < LEAVER_PATIENCE) {
        manager->leaver_wait *= 2;
        manager_set_timer(manager, &manager->leaver_timer, now_monotonic() + manager->leaver_wait,
                          on_leaver_timer);
    }
    manager_schedule(manager);
    return 0;
}

static void handle_rdma_device(Manager *manager, struct udev_device *device)
{
    const char *old_path = udev_device_get_property_value(device, "DEVPATH_OLD");
    bool removed = streq_ptr(udev_device_get_action(device), "remove");
    inventory_update_rdma(&manager->engine.inventory, udev_device_get_sysname(device), removed);
    if (old_path)
        inventory_update_rdma(&manager->engine.inventory, basename(old_path), true);

    /* On a move to another network namespace this event comes first, and none follows here. */
    if (removed && rdma_generation(udev_device_get_sysname(device)) != 0) {
        manager->leaver_wait = LEAVER_CHECK;
        manager_set_timer(manager, &manager->leaver_timer, now_monotonic() + LEAVER_CHECK, on_leaver_timer);
    }
}

/* Loading rdma_cm resets every default ToS, and no device has an event for that. */
static bool handle_module(Manager *manager, struct udev_device *device)
{
    if (!streq(udev_device_get_sysname(device), "rdma_cm"))
        return false;
    engine_note_rdma_reset(&manager->engine);
    return true;
}

/* Returns whether the event mattered. */
static bool handle(Manager *manager, struct udev_device *device)
{
    const char *subsystem = strempty(udev_device_get_subsystem(device));
    if (streq(subsystem, "net"))
        return handle_interface(manager, device);
    if (streq(subsystem, "module"))
        return handle_module(manager, device);
    handle_rdma_device(manager, device);
    return true;
}

static int on_udev(UNUSED sd_event_source *source, UNUSED int fd, UNUSED uint32_t events, void *userdata)
{
    Manager *manager = userdata;
    bool mattered = false;
    for (int i = 0; i < DRAIN_LIMIT; i++) {
        errno = 0;
        AUTO_UDEV_DEVICE *device = udev_monitor_receive_device(manager->udev_monitor);
        if (!device && errno == ENOBUFS)
            manager_rescan(manager, "udev's events were lost");
        if (!device)
            break;
        mattered |= handle(manager, device);
    }

    if (mattered) {
        engine_sync(&manager->engine);
        manager_schedule(manager);
    }
    return 0;
}

int hotplug_start(Manager *manager)
{
    static const char *const subsystems[] = {"net", "infiniband", "module"};

    manager->udev = must(udev_new());
    manager->engine.inventory.is_settled = is_settled;
    manager->engine.inventory.udev_is_idle = is_idle;
    manager->engine.inventory.userdata = manager;

    manager->udev_monitor = udev_monitor_new_from_netlink(manager->udev, "udev");
    int r = manager->udev_monitor ? 0 : -errno;
    for (size_t i = 0; r >= 0 && i < ELEMENTSOF(subsystems); i++)
        r = udev_monitor_filter_add_match_subsystem_devtype(manager->udev_monitor, subsystems[i], NULL);
    if (r >= 0)
        r = udev_monitor_enable_receiving(manager->udev_monitor);
    if (r >= 0)
        r = sd_event_add_io(manager->event, &manager->udev_source, udev_monitor_get_fd(manager->udev_monitor),
                            EPOLLIN, on_udev, manager);
    if (r >= 0)
        r = sd_event_source_set_priority(manager->udev_source, PRIORITY_UDEV);
    if (r < 0)
        log_warning_errno(r, "Cannot listen to udev, relying on rtnetlink and the poll");
    return 0;
}

void hotplug_done(Manager *manager)
{
    sd_event_source_unref(manager->newcomer_timer);
    sd_event_source_unref(manager->leaver_timer);
    sd_event_source_unref(manager->udev_source);
    udev_monitor_unref(manager->udev_monitor);
    udev_unref(manager->udev);
}
