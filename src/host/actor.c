#include "roced/host/actor.h"

#include <pwd.h>

#include "roced/base/sysroot.h"

#define POD_UID_LENGTH (sizeof(((Actor *)0)->pod) - 1)

/* "kubepods-burstable-podUID.slice", with _ for -; or "podUID" where the kubelet makes its own cgroups. */
static void find_pod(Actor *actor, const char *name)
{
    const char *at = strstr(name, "-pod");
    const char *uid = at ? at + strlen("-pod") : startswith(name, "pod");
    size_t length = uid ? strspn(uid, "0123456789abcdef_-") : 0;
    /* That of a static pod is a hash. */
    if (length != POD_UID_LENGTH && length != 32)
        return;
    for (size_t i = 0; i < length; i++)
        actor->pod[i] = uid[i] == '_' ? '-' : uid[i];
}

void actor_set_cgroup(Actor *actor, const char *path)
{
    AUTO_STRV names = strv_split(path, "/");
    bool in_slices = true, in_pods = false;

    VEC_FOREACH(name, &names) {
        /* What lies below a unit is named by whoever runs in it. */
        if (in_slices && (endswith(*name, ".service") || endswith(*name, ".scope")))
            STRING_COPY(actor->unit, *name);
        in_pods |= in_slices && strstr(*name, "kubepods");
        if (in_pods && isempty(actor->pod))
            find_pod(actor, *name);
        in_slices &= endswith(*name, ".slice");
    }
}

Actor actor_read(const char *root, pid_t pid)
{
    Actor actor = ACTOR_UNKNOWN;
    AUTO_FREE char *comm = NULL;
    AUTO_STRV status = {0}, cgroups = {0};
    uint64_t login_uid = 0;

    actor.pid = pid;
    if (attr_read(AT_FDCWD, &comm, "%s/proc/%d/comm", root, pid) >= 0)
        STRING_COPY(actor.comm, comm);
    if (attr_read_number(AT_FDCWD, &login_uid, "%s/proc/%d/loginuid", root, pid) >= 0)
        actor.login_uid = (uid_t)login_uid;

    (void)lines_read(&status, "%s/proc/%d/status", root, pid);
    VEC_FOREACH(line, &status)
        if (startswith(*line, "Uid:"))
            actor.uid = (uid_t)strtoul(startswith(*line, "Uid:"), NULL, 10);

    (void)lines_read(&cgroups, "%s/proc/%d/cgroup", root, pid);
    VEC_FOREACH(line, &cgroups)
        if ((startswith(*line, "0::") || strstr(*line, ":name=systemd:")) && strchr(*line, '/'))
            actor_set_cgroup(&actor, strchr(*line, '/'));
    return actor;
}

void actor_narrow(Actor *actor, const Actor *other)
{
    if (actor->pid != other->pid)
        actor->pid = 0;
    if (actor->uid != other->uid)
        actor->uid = UID_UNKNOWN;
    if (actor->login_uid != other->login_uid)
        actor->login_uid = UID_UNKNOWN;
    if (!streq(actor->comm, other->comm))
        actor->comm[0] = 0;
    if (!streq(actor->unit, other->unit))
        actor->unit[0] = 0;
    if (!streq(actor->pod, other->pod))
        actor->pod[0] = 0;
}

char *actor_describe(const Actor *actor)
{
    AUTO_STRV facts = {0};
    if (actor->pid > 0)
        strv_take(&facts, xasprintf("pid %d", actor->pid));
    if (actor->uid != UID_UNKNOWN)
        strv_take(&facts, xasprintf("uid %u", actor->uid));
    if (actor->login_uid != UID_UNKNOWN && actor->login_uid != actor->uid)
        strv_take(&facts, xasprintf("logged in as uid %u", actor->login_uid));
    if (!isempty(actor->pod))
        strv_take(&facts, xasprintf("pod %s", actor->pod));
    else if (!isempty(actor->unit))
        strv_add(&facts, actor->unit);

    if (facts.count == 0)
        return isempty(actor->comm) ? NULL : xstrdup(actor->comm);
    AUTO_FREE char *list = strv_join(&facts, ", ");
    return xasprintf("%s (%s)", isempty(actor->comm) ? "a process" : actor->comm, list);
}

char *login_name(void)
{
    const char *name = getenv("SUDO_USER");
    uint64_t uid = UID_UNKNOWN;
    if (!isempty(name))
        return printable(name);
    if (attr_read_number(AT_FDCWD, &uid, "/proc/self/loginuid") < 0 || uid == UID_UNKNOWN)
        return NULL;

    const struct passwd *user = getpwuid((uid_t)uid);
    return user ? printable(user->pw_name) : xasprintf("%u", (uid_t)uid);
}
