/* As much of libudev as the daemon uses. */
#include <libudev.h>

#include "world/world.h"

struct udev_device {
    char action[8], subsystem[16], name[32], path[64], old_path[64], ifindex[12];
    bool initialized;
};

struct udev_monitor {
    int fd;
};

static struct udev_monitor monitor;

/* The context and the queue have no state, and only must not be NULL. */
#define HANDLE ((void *)&monitor)

static struct udev_device device_of(const char *subsystem, const char *name)
{
    struct udev_device device = {0};
    SET_TEXT(device.subsystem, "%s", subsystem);
    SET_TEXT(device.name, "%s", name);
    SET_TEXT(device.path, "/devices/pci/%s/%s", subsystem, name);
    return device;
}

static struct udev_device *copy_of(const void *device)
{
    return memcpy(sim_need(malloc(sizeof(struct udev_device))), device, sizeof(struct udev_device));
}

void fake_uevent(const char *action, const char *subsystem, const char *name, const char *old_name,
                 int ifindex)
{
    struct udev_device device = device_of(subsystem, name);
    device.initialized = true;
    SET_TEXT(device.action, "%s", action);
    if (old_name)
        SET_TEXT(device.old_path, "/devices/pci/%s/%s", subsystem, old_name);
    if (ifindex > 0)
        SET_TEXT(device.ifindex, "%d", ifindex);
    fake_broadcast(CHANNEL_UDEV, &device, sizeof(device));
}

struct udev *udev_new(void)
{
    return HANDLE;
}

struct udev *udev_unref(IGNORED struct udev *udev)
{
    return NULL;
}

struct udev_queue *udev_queue_new(IGNORED struct udev *udev)
{
    return HANDLE;
}

struct udev_queue *udev_queue_unref(IGNORED struct udev_queue *udev_queue)
{
    return NULL;
}

int udev_queue_get_queue_is_empty(IGNORED struct udev_queue *udev_queue)
{
    FOR_NICS(nic)
        if ((nic->present && nic->with_udev) || (nic->rdma.present && nic->rdma.with_udev))
            return false;
    return true;
}

struct udev_device *udev_device_new_from_subsystem_sysname(IGNORED struct udev *udev, const char *subsystem,
                                                           const char *sysname)
{
    bool is_interface = same(subsystem, "net");
    const Nic *nic = is_interface ? nic_called(sysname) : nic_with_rdma_device(sysname);
    if (!nic) {
        errno = ENODEV;
        return NULL;
    }
    struct udev_device device = device_of(subsystem, sysname);
    device.initialized = is_interface ? !nic->with_udev : !nic->rdma.with_udev;
    return copy_of(&device);
}

struct udev_device *udev_device_unref(struct udev_device *udev_device)
{
    free(udev_device);
    return NULL;
}

int udev_device_get_is_initialized(struct udev_device *udev_device)
{
    return udev_device->initialized;
}

const char *udev_device_get_action(struct udev_device *udev_device)
{
    return udev_device->action;
}

const char *udev_device_get_subsystem(struct udev_device *udev_device)
{
    return udev_device->subsystem;
}

const char *udev_device_get_sysname(struct udev_device *udev_device)
{
    return udev_device->name;
}

const char *udev_device_get_devpath(struct udev_device *udev_device)
{
    return udev_device->path;
}

const char *udev_device_get_property_value(struct udev_device *udev_device, const char *key)
{
    const char *value = same(key, "IFINDEX")       ? udev_device->ifindex
                        : same(key, "DEVPATH_OLD") ? udev_device->old_path
                                                   : "";
    return *value ? value : NULL;
}

struct udev_monitor *udev_monitor_new_from_netlink(IGNORED struct udev *udev, IGNORED const char *name)
{
    Descriptor *descriptor = NULL;
    monitor.fd = fake_open(CHANNEL_UDEV, &descriptor);
    return &monitor;
}

struct udev_monitor *udev_monitor_unref(IGNORED struct udev_monitor *udev_monitor)
{
    return NULL;
}

int udev_monitor_filter_add_match_subsystem_devtype(IGNORED struct udev_monitor *udev_monitor,
                                                    IGNORED const char *subsystem,
                                                    IGNORED const char *devtype)
{
    return 0;
}

int udev_monitor_enable_receiving(IGNORED struct udev_monitor *udev_monitor)
{
    return 0;
}

int udev_monitor_get_fd(struct udev_monitor *udev_monitor)
{
    return udev_monitor->fd;
}

struct udev_device *udev_monitor_receive_device(struct udev_monitor *udev_monitor)
{
    Descriptor *descriptor = fake_descriptor(udev_monitor->fd);
    Packet *packet = descriptor->overflowed ? NULL : fake_receive(descriptor);
    if (!packet) {
        errno = descriptor->overflowed ? ENOBUFS : EAGAIN;
        descriptor->overflowed = false;
        return NULL;
    }
    struct udev_device *device = copy_of(packet->data);
    free(packet);
    return device;
}
