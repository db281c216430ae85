#include "roced/daemon/volumes.h"

#include <sys/inotify.h>

#include "roced/base/log.h"
#include "roced/config/files.h"
#include "roced/daemon/reload.h"

static int on_rename(UNUSED sd_event_source *source, int fd, UNUSED uint32_t events, void *userdata)
{
    Manager *manager = userdata;
    _Alignas(struct inotify_event) char buffer[4096];
    ssize_t length = read(fd, buffer, sizeof(buffer));
    bool swapped = false;

    for (ssize_t at = 0; at < length;) {
        const struct inotify_event *event = (const void *)(buffer + at);
        at += (ssize_t)(sizeof(*event) + event->len);
        swapped |= event->mask & IN_Q_OVERFLOW || (event->len > 0 && streq(event->name, CONFIG_VOLUME_LINK));
    }
    if (swapped) {
        AUTO_FREE char *errors = NULL;
        (void)reload_now(manager, NULL, &errors);
        manager_schedule(manager);
    }
    return 0;
}

int volumes_start(Manager *manager)
{
    AUTO_STRV volumes = config_volumes(&manager->search);
    if (volumes.count == 0)
        return 0;

    AUTO_CLOSE int fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    int r = fd < 0 ? -errno : 0;
    VEC_FOREACH(volume, &volumes)
        if (r >= 0 && inotify_add_watch(fd, *volume, IN_MOVED_TO) < 0)
            r = -errno;
    if (r >= 0)
        r = manager_add_io(manager, fd, on_rename);
    if (r >= 0)
        fd = -1;
    else
        log_warning_errno(r, "Cannot watch the ConfigMap, so a change to it needs \"rocectl reload\"");
    return 0;
}
