#include "roced/host/name.h"

#include <sys/utsname.h>

static struct utsname last_read;

void host_name_refresh(void)
{
    (void)uname(&last_read);
}

const char *host_name(void)
{
    if (last_read.sysname[0] == 0)
        host_name_refresh();
    return last_read.nodename;
}
