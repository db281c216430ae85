/* What the groups on the RDMA device share. */
#pragma once

#include "roced/settings/group.h"

/* For Group.lacks: only a port that does RoCE marks packets. */
const char *lacks_roce(const Port *port, const Key *key);
