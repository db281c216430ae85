#include "roced/report/refusals.h"

#include <inttypes.h>

#include "roced/base/text.h"

#define REASON "only root may change anything"

static void write_entry(RefusalWriter writer, EventKind kind, const RefusedUser *user, const char *detail)
{
    writer(&(Event){.kind = kind,
                    .cause = CAUSE_REQUEST,
                    .detail = detail,
                    .trouble = true,
                    .has_caller = user,
                    .caller = user ? user->uid : 0});
}

static RefusedUser *find_or_add(Refusals *refusals, uid_t uid)
{
    VEC_FOREACH(user, &refusals->users)
        if (user->uid == uid)
            return user;
    return refusals->users.count < REFUSALS_USERS_NAMED ? VEC_PUSH(&refusals->users, (RefusedUser){uid})
                                                        : NULL;
}

static bool is_told_apart(const Refusals *refusals, const RefusedUser *user)
{
    return user - refusals->users.items < REFUSALS_USERS_APART;
}

bool refusals_add(Refusals *refusals, const char *method, uid_t uid, RefusalWriter writer)
{
    bool first = refusals->users.count == 0;
    RefusedUser *user = find_or_add(refusals, uid);
    if (!user) {
        refusals->unnamed_calls++;
    } else if (++user->calls <= REFUSALS_PER_USER && is_told_apart(refusals, user)) {
        AUTO_FREE char *detail = xasprintf("refused %s from uid %u: " REASON, method, uid);
        bool of_hold = streq(method, "Hold") || streq(method, "Release");
        write_entry(writer, of_hold ? EVENT_HOLD : EVENT_CONFIG, user, detail);
    }
    return first;
}

void refusals_flush(Refusals *refusals, RefusalWriter writer)
{
    AUTO_TEXT others = {0};
    uint64_t other_calls = refusals->unnamed_calls;

    VEC_FOREACH(user, &refusals->users)
        if (!is_told_apart(refusals, user)) {
            text_separate(&others, ", ");
            text_addf(&others, "%u", user->uid);
            other_calls += user->calls;
        } else if (user->calls > REFUSALS_PER_USER) {
            uint64_t more = user->calls - REFUSALS_PER_USER;
            AUTO_FREE char *detail = xasprintf("refused %" PRIu64 " more call%s from uid %u: " REASON, more,
                                               more == 1 ? "" : "s", user->uid);
            write_entry(writer, EVENT_CONFIG, user, detail);
        }

    if (other_calls > 0) {
        AUTO_FREE char *detail = xasprintf("refused %" PRIu64 " call%s from uid %s%s: " REASON, other_calls,
                                           other_calls == 1 ? "" : "s", text_string(&others),
                                           refusals->unnamed_calls > 0 ? " and others" : "");
        write_entry(writer, EVENT_CONFIG, NULL, detail);
    }
    VEC_FREE(&refusals->users);
    refusals->unnamed_calls = 0;
}
