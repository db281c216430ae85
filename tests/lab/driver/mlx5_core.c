// SPDX-License-Identifier: GPL-2.0
#include "testnic.h"

TN_PCI_DRIVER({PCI_DEVICE(0x15b3, 0x1017)}, {PCI_DEVICE(0x15b3, 0x1018)});

static ssize_t version_show(struct module_attribute *attribute, struct module_kobject *module, char *text)
{
    return sysfs_emit(text, "25.10-1.7.1\n");
}

static struct module_attribute version = __ATTR_RO(version);

static int __init mlx5_core_init(void)
{
    /* Only OFED's module declares a version. */
    int r = tn_ofed ? sysfs_create_file(&THIS_MODULE->mkobj.kobj, &version.attr) : 0;

    return r ?: pci_register_driver(&personality);
}

static void __exit mlx5_core_exit(void)
{
    pci_unregister_driver(&personality);
    sysfs_remove_file(&THIS_MODULE->mkobj.kobj, &version.attr);
}

module_init(mlx5_core_init);
module_exit(mlx5_core_exit);
