// SPDX-License-Identifier: GPL-2.0
/* This module's name is what marks a host as OFED. Ports probed while it is loaded behave like OFED's. */
#include "testnic.h"

static int __init mlx_compat_init(void)
{
    tn_ofed = true;
    return 0;
}

static void __exit mlx_compat_exit(void)
{
    tn_ofed = false;
}

module_init(mlx_compat_init);
module_exit(mlx_compat_exit);
MODULE_DESCRIPTION("Makes roced's test NIC behave like OFED's mlx5");
MODULE_LICENSE("GPL");
