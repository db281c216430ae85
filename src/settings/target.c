#include "roced/settings/target.h"

#include "roced/base/file.h"

static PrivilegedReader privileged_reader;

void target_set_privileged_reader(PrivilegedReader reader)
{
    privileged_reader = reader;
}

PrivilegedReader target_privileged_reader(void)
{
    return privileged_reader;
}

void target_init(Target *target, Port *port, Settings *settings)
{
    *target = (Target){
        .port = port, .quirks = port ? quirks_for(port) : NULL, .settings = settings, .netdev_fd = -1};
}

void target_forget(Target *target)
{
    target->dcb_cached = target->cm_cached = false;
    if (target->cache && target->cache_free)
        target->cache_free(target->cache);
    target->cache = NULL;
    target->cache_owner = NULL;
}

void target_done(Target *target)
{
    target_forget(target);
    /* 0 is a Target that was never initialised. */
    if (target->netdev_fd > 0)
        close(target->netdev_fd);
    target->netdev_fd = -1;
}

int target_ifname(Target *target, const char **ret)
{
    const Link *link = &target->port->link;
    if (link->ifindex == 0)
        return -ENODEV;

    int r = link_check_name(link->name, link->ifindex);
    target->stale |= r == -ESTALE;
    *ret = link->name;
    return r;
}

int target_netdev_fd(Target *target)
{
    if (target->netdev_fd >= 0)
        return target->netdev_fd;
    if (target->port->link.ifindex == 0)
        return -ENODEV;

    AUTO_FREE char *path = xasprintf("/sys/class/net/%s", target->port->link.name);
    int fd = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    uint64_t ifindex = 0;
    if (fd >= 0 && attr_read_number(fd, &ifindex, "ifindex") >= 0 &&
        (int)ifindex == target->port->link.ifindex) {
        target->netdev_fd = fd;
        return fd;
    }

    closep(&fd);
    target->stale = true;
    return -ESTALE;
}

static int fetch_dcb(Target *target)
{
    if (target->port->link.ifindex == 0)
        return -ENODEV;

    /* The reply does not say whose it is, so the name is checked after it. */
    const char *name = NULL;
    int r = dcb_get(target->port->link.name, &target->dcb);
    return target_ifname(target, &name) ?: r;
}

int target_dcb(Target *target, const DcbState **ret)
{
    if (!target->dcb_cached)
        target->dcb_error = fetch_dcb(target);
    target->dcb_cached = true;
    *ret = &target->dcb;
    return target->dcb_error;
}

int target_set_dcb(Target *target, int type, const void *data, size_t size)
{
    const char *name = NULL;
    return target_ifname(target, &name) ?: dcb_set(name, type, data, size);
}

Setting *target_setting(const Target *target, const char *name)
{
    return target->settings ? settings_find(target->settings, name) : NULL;
}

Setting *target_due(const Target *target, const char *name)
{
    Setting *setting = target_setting(target, name);
    return setting && setting->due ? setting : NULL;
}
