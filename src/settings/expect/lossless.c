/* Whether the ToS in force leads to a priority that has PFC and a buffer. */
#include "roced/settings/dcb/dcb.h"
#include "roced/settings/path.h"

static const char *lacks_lossless(const Port *port, const Key *key)
{
    if (port->vf && !port->parent)
        return "this VF's PF is out of sight";
    return group_trust.lacks(port->vf ? port->parent : port, key);
}

static const char *lossless_not_implied(const Port *port, UNUSED const Key *key)
{
    if (port->vf)
        return "on a VF it is checked only where it is written";
    if (quirks_for(port)->keeps_first_answer)
        return "this driver does not tell what its firmware has negotiated; check with the vendor's tool";
    return NULL;
}

static int read_lossless(Target *target, Setting *setting, Value *ret)
{
    Path path;
    int r = path_read(target, &path, NULL);
    if (path_verdict(&path) == PATH_TAG_DECIDES) {
        Origin origin;
        (void)origin_read(target->port, &setting->uppers, (GidFilter){0}, &origin, NULL);
        path_start_at(&path, &origin);
    }
    PathVerdict verdict = path_verdict(&path);
    if (verdict == PATH_UNREAD)
        return r < 0 ? r : -EOPNOTSUPP;

    ret->number = verdict == PATH_LOSSLESS;
    if (verdict == PATH_TAG_DECIDES || ret->number != setting->want.number)
        string_take(&setting->detail, path_describe(&path));
    return verdict == PATH_TAG_DECIDES ? -ENODATA : 0;
}

static const Key keys[] = {
    {.name = "expect.lossless",
     .type = TYPE_BOOL,
     .help = "Whether the ToS in force leads to a priority that has PFC"},
    {0},
};

const Group group_lossless = {
    .keys = keys,
    .scope = SCOPE_NETDEV,
    .switch_decides = true,
    .lacks = lacks_lossless,
    .not_implied = lossless_not_implied,
    .read = read_lossless,
};
