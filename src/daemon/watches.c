#include "roced/daemon/watches.h"

#include <fcntl.h>
#include <sys/inotify.h>

#include "roced/base/log.h"
#include "roced/settings/group.h"

static const Watch *find_watch(const Watches *watches, int id)
{
    VEC_FOREACH(watch, watches)
        if (watch->id == id)
            return watch;
    return NULL;
}

static int on_inotify(UNUSED sd_event_source *source, int fd, UNUSED uint32_t events, void *userdata)
{
    Manager *manager = userdata;
    _Alignas(struct inotify_event) char buffer[4096];
    ssize_t length = read(fd, buffer, sizeof(buffer));

    for (ssize_t at = 0; at < length;) {
        const struct inotify_event *event = (const void *)(buffer + at);
        at += (ssize_t)(sizeof(*event) + event->len);
        VEC_FOREACH(subject, &manager->engine.subjects) {
            Tracking *tracking = tracking_of(*subject);
            const Watch *watch = event->mask & IN_MODIFY ? find_watch(&tracking->watches, event->wd) : NULL;
            if (!watch && !(event->mask & IN_Q_OVERFLOW))
                continue;
            tracking->undeclared.files_written |= tracking->undeclared.settled && !(watch && watch->declared);
            subject_mark(*subject, URGENCY_EVENT, "one of its files was written");
        }
    }
    manager_schedule(manager);
    return 0;
}

static int on_hostname(UNUSED sd_event_source *source, UNUSED int fd, UNUSED uint32_t events, void *userdata)
{
    manager_rescan(userdata, "the host's name changed");
    return 0;
}

/* A rule can match by the host's name, which DHCP or cloud-init may set late. If this fails, the poll will
 * do. */
static void watch_hostname(Manager *manager)
{
    manager->hostname_fd = open("/proc/sys/kernel/hostname", O_RDONLY | O_CLOEXEC);
    if (manager->hostname_fd >= 0)
        (void)sd_event_add_io(manager->event, NULL, manager->hostname_fd, 0, on_hostname, manager);
}

int watches_start(Manager *manager)
{
    watch_hostname(manager);
    manager->inotify_fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    int r = manager->inotify_fd < 0 ? -errno : manager_add_io(manager, manager->inotify_fd, on_inotify);
    if (r < 0)
        log_warning_errno(r, "Cannot watch files, leaving them to the poll");
    return 0;
}

/* The legs of a bond share files, and so watches. */
static void release(Manager *manager, int watch)
{
    VEC_FOREACH(subject, &manager->engine.subjects) {
        const Tracking *tracking = (*subject)->userdata;
        if (tracking && find_watch(&tracking->watches, watch))
            return;
    }
    inotify_rm_watch(manager->inotify_fd, watch);
}

static bool is_watchable(const Subject *subject, const Setting *setting)
{
    return subject->managed && subject_is_reachable(subject) && setting->group->files && setting->known;
}

/* Differs whenever the set of files may. */
static uint64_t signature_of(const Manager *manager, Subject *subject)
{
    uint64_t signature =
        (subject->arrival.incarnation * 1000003 + subject->arrival.rdma_generation) * 1000003 +
        manager->engine.config_generation;
    VEC_FOREACH(setting, &subject->settings)
        if (is_watchable(subject, setting))
            signature = signature * 1000003 + (uintptr_t)setting->key;
    VEC_FOREACH(observed, &tracking_of(subject)->undeclared.keys)
        if (observed->way == WAY_FILE)
            signature = signature * 1000003 + (uintptr_t)observed->key;
    return signature;
}

void watched_files_done(WatchedFiles *files)
{
    VEC_FOREACH(file, files)
        free(file->path);
    VEC_FREE(files);
}

static void list_files(Target *target, const Setting *setting, bool declared, WatchedFiles *files)
{
    AUTO_STRV paths = {0};
    setting->group->files(target, setting, &paths);
    VEC_FOREACH(path, &paths)
        VEC_PUSH(files, (WatchedFile){xstrdup(*path), setting->key, declared});
}

WatchedFiles watches_list(Subject *subject)
{
    WatchedFiles files = {0};
    AUTO_TARGET target = {0};
    target_init(&target, subject->port, &subject->settings);
    VEC_FOREACH(setting, &subject->settings)
        if (is_watchable(subject, setting))
            list_files(&target, setting, true, &files);

    AUTO_SETTINGS others = {0};
    VEC_FOREACH(observed, &tracking_of(subject)->undeclared.keys)
        if (observed->way == WAY_FILE && health_watches(subject))
            list_files(&target, must(settings_add(&others, observed->name)), false, &files);
    return files;
}

static void add_watches(Manager *manager, Subject *subject, const Watches *old)
{
    AUTO_WATCHED_FILES files = watches_list(subject);
    bool any_new = false;
    VEC_FOREACH(file, &files) {
        Watch watch = {inotify_add_watch(manager->inotify_fd, file->path, IN_MODIFY), file->declared};
        const Watch *before = find_watch(old, watch.id);
        any_new |= file->declared && !(before && before->declared);
        if (watch.id >= 0)
            VEC_PUSH(&tracking_of(subject)->watches, watch);
    }

    /* The paths hold the interface's name. If that has just changed, they may be another port's. */
    const Port *port = subject->port;
    if (port && port->link.ifindex > 0 && link_check_name(port->link.name, port->link.ifindex) < 0)
        tracking_of(subject)->watched_signature = 0;
    /* A write between the last read and the watch would be missed. */
    if (any_new)
        subject_mark(subject, URGENCY_POLL, "its files are newly watched");
}

static void renew(Manager *manager, Subject *subject, bool wanted)
{
    Watches old = TAKE(tracking_of(subject)->watches);
    if (wanted)
        add_watches(manager, subject, &old);
    VEC_FOREACH(watch, &old)
        release(manager, watch->id);
    VEC_FREE(&old);
    manager->witness.marks_due = true;
}

void watches_update(Manager *manager, Subject *subject)
{
    Tracking *tracking = tracking_of(subject);
    uint64_t signature = signature_of(manager, subject);
    if (manager->inotify_fd < 0 || signature == tracking->watched_signature)
        return;
    tracking->watched_signature = signature;
    renew(manager, subject, true);
}

void watches_drop(Manager *manager, Subject *subject)
{
    renew(manager, subject, false);
}
