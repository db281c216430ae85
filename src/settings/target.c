#include "roced/settings/target.h"

#include "roced/base/file.h"
#include "roced/kernel/ethtool.h"
#include "roced/settings/stray.h"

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

void target_forget_rdma(Target *target)
{
    target->cm_cached = false;
}

void target_doubt_dcb(Target *target)
{
    reading_cache_doubt(target->readings, target->port);
}

void target_close(Target *target)
{
    /* 0 is a Target that was never initialised. */
    if (target->netdev_fd > 0)
        close(target->netdev_fd);
    target->netdev_fd = -1;
}

void target_done(Target *target)
{
    target_forget(target);
    target_close(target);
}

/* dcbnl and ioctls take only a short name, and an ioctl ends it at a colon. */
static const char *usable_altname(const Link *link)
{
    VEC_FOREACH(name, &link->altnames)
        if (strlen(*name) < IF_NAMESIZE && !strchr(*name, ':') && link_check_name(*name, link->ifindex) >= 0)
            return *name;
    return NULL;
}

int target_ifname(Target *target, const char **ret)
{
    const Link *link = &target->port->link;
    if (link->ifindex == 0)
        return -ENODEV;

    int r = link_check_name(link->name, link->ifindex);
    target->stale |= r == -ESTALE;
    *ret = (r >= 0 ? usable_altname(link) : NULL) ?: link->name;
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

/* A first GET before the agent has negotiated would leave every program with that answer. */
static int ask_for_dcb(Target *target, const char *name)
{
    uint8_t mode = DCB_CAP_DCBX_HOST;
    int r = target->quirks->keeps_first_answer ? dcb_get_dcbx(name, &mode) : 0;
    if (r < 0 || mode & DCB_CAP_DCBX_HOST)
        return r ?: dcb_get(name, &target->dcb);
    target->dcb = (DcbState){.has_dcbx = true, .dcbx = mode};
    return 0;
}

bool target_dcb_is_unread(const Target *target)
{
    return target->quirks->keeps_first_answer && !(target->dcb.dcbx & DCB_CAP_DCBX_HOST);
}

static int fetch_dcb(Target *target)
{
    const char *name = NULL;
    int r = target_ifname(target, &name);
    if (r < 0)
        return r;

    bool told = reading_cache_get(target->readings, target->port, &target->dcb);
    r = told ? ethtool_check_attached(name) : ask_for_dcb(target, name);
    /* The reply does not say whose it is, so the name is checked after it too. */
    r = target_ifname(target, &name) ?: r;
    if (r < 0) {
        target_doubt_dcb(target);
        return r;
    }
    if (!told)
        reading_cache_put(target->readings, target->port, &target->dcb);
    stray_remember(target->port, &target->dcb);
    return 0;
}

int target_dcb(Target *target, const DcbState **ret)
{
    if (!target->dcb_cached)
        target->dcb_error = fetch_dcb(target);
    target->dcb_cached = true;
    *ret = &target->dcb;
    return target->dcb_error;
}

/* A rename can land between the check of a name and the write, which waits for the same lock. */
static int after_write(Target *target, const char *name, int type, int result)
{
    if (link_check_name(name, target->port->link.ifindex) != -ESTALE)
        return result;
    target->stale = true;
    if (result != -ENODEV)
        stray_undo(target->port, name, type);
    return result;
}

/* Just before a write of IEEE settings. */
static int address_write(Target *target, DcbAddress *ret)
{
    CLEANUP(link_done) Link link = {.up = true};
    reading_cache_await(target->readings, target->port);
    int r = target_ifname(target, &ret->name);
    if (r >= 0 && target->quirks->dcb_reopens)
        r = link_get(target->port->link.ifindex, &link);
    ret->down_ifindex = link.up ? 0 : link.ifindex;
    return r;
}

int target_set_dcb(Target *target, int type, const void *data, size_t size)
{
    DcbAddress to = {0};
    return address_write(target, &to) ?: after_write(target, to.name, type, dcb_set(to, type, data, size));
}

int target_set_dcbx(Target *target, uint8_t mode)
{
    const char *name = NULL;
    target_doubt_dcb(target);
    return target_ifname(target, &name) ?: after_write(target, name, DCB_ATTR_DCBX, dcb_set_dcbx(name, mode));
}

int target_send_apps(Target *target, DcbAppSender send, const struct dcb_app *apps, size_t count)
{
    DcbAddress to = {0};
    if (count == 0)
        return 0;
    return address_write(target, &to)
               ?: after_write(target, to.name, DCB_ATTR_IEEE_APP_TABLE, send(to, apps, count));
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
