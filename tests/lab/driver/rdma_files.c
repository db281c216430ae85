// SPDX-License-Identifier: GPL-2.0
/* The files that mlx5_ib adds: OFED's tc/1/traffic_class, and cc_params in debugfs. */
#include <linux/debugfs.h>

#include "rdma.h"

struct tn_tclass {
    struct kobj_attribute file;
    struct kobject *tc_dir, *port_dir;
    struct tn_port *port;
    int value; /* negative when unset */
};

static ssize_t traffic_class_show(struct kobject *dir, struct kobj_attribute *file, char *text)
{
    struct tn_tclass *tclass = container_of(file, struct tn_tclass, file);
    int r = tn_read(tclass->port, KIND_TCLASS);

    return r || tclass->value < 0 ? r : sysfs_emit(text, "Global tclass=%d\n", tclass->value);
}

static ssize_t traffic_class_store(struct kobject *dir, struct kobj_attribute *file, const char *text,
                                   size_t size)
{
    struct tn_tclass *tclass = container_of(file, struct tn_tclass, file);
    int r, value;

    if (!tn_write(tclass->port, KIND_TCLASS, &r))
        return r ?: size;
    if (kstrtoint(text + str_has_prefix(text, "tclass="), 0, &value) || value > 255)
        return -EINVAL;
    tclass->value = value;
    return size;
}

struct tn_tclass *tn_tclass_create(struct ib_device *device, struct tn_port *port)
{
    struct tn_tclass *tclass = port->drv.ofed ? kzalloc(sizeof(*tclass), GFP_KERNEL) : NULL;

    if (!tclass)
        return NULL;
    *tclass = (struct tn_tclass){.file = __ATTR_RW(traffic_class), .port = port, .value = -1};
    tclass->tc_dir = kobject_create_and_add("tc", &device->dev.kobj);
    tclass->port_dir = tclass->tc_dir ? kobject_create_and_add("1", tclass->tc_dir) : NULL;
    WARN_ON(!tclass->port_dir || sysfs_create_file(tclass->port_dir, &tclass->file.attr));
    return tclass;
}

void tn_tclass_destroy(struct tn_tclass *tclass)
{
    if (!tclass)
        return;
    kobject_put(tclass->port_dir);
    kobject_put(tclass->tc_dir);
    kfree(tclass);
}

static ssize_t cc_read(struct file *file, char __user *buffer, size_t size, loff_t *position)
{
    const struct tn_cc_file *cc = file->private_data;
    int r = *position == 0 ? tn_read(cc->port, KIND_ECN) : 0;
    char text[16];

    return r
               ?: simple_read_from_buffer(buffer, size, position, text,
                                          sprintf(text, "%d\n", cc->port->fw.cc[cc->param]));
}

static ssize_t cc_write(struct file *file, const char __user *buffer, size_t size, loff_t *position)
{
    const struct tn_cc_file *cc = file->private_data;
    u32 value;
    int r;

    if (size > 11 || kstrtou32_from_user(buffer, size, 0, &value))
        return -EINVAL;
    if (tn_write(cc->port, KIND_ECN, &r))
        tn_cc_store(cc->port, cc->param, value);
    return r ?: size;
}

/* The owner makes an open file block rmmod, as the real one does. */
static const struct file_operations cc_ops = {
    .owner = THIS_MODULE, .open = simple_open, .read = cc_read, .write = cc_write};

void tn_cc_files_create(struct tn_rdma *rdma, struct dentry *root)
{
    struct dentry *dir;

    rdma->debugfs_dir = debugfs_create_dir(rdma->function->address, root);
    dir = debugfs_create_dir("cc_params", rdma->debugfs_dir);
    for (int i = 0; i < TN_CC_PARAMS; i++) {
        rdma->cc_files[i] = (struct tn_cc_file){rdma->function->ports[0], i};
        debugfs_create_file(tn_cc_params[i].debugfs_name, 0600, dir, &rdma->cc_files[i], &cc_ops);
    }
}
