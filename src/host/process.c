#include "roced/host/process.h"

#include <ctype.h>

#include "roced/base/file.h"

bool daemon_is_running(const char *root, const char *name)
{
    /* This shows also where /proc hides other users' processes. */
    AUTO_FREE char *invocation = NULL;
    if (link_read_name(AT_FDCWD, &invocation, "%s/run/systemd/units/invocation:%s.service", root, name) >= 0)
        return true;

    AUTO_STRV entries = {0};
    (void)dir_list(AT_FDCWD, &entries, "%s/proc", root);
    VEC_FOREACH(entry, &entries) {
        AUTO_FREE char *command = NULL;
        if (isdigit((unsigned char)(*entry)[0]) &&
            attr_read(AT_FDCWD, &command, "%s/proc/%s/comm", root, *entry) >= 0 && streq(command, name))
            return true;
    }
    return false;
}
