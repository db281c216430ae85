// SPDX-License-Identifier: GPL-2.0
/* Congestion control as bnxt_re offers it, in mainline and in Broadcom's build, and as Intel's irdma does. */
#include <linux/configfs.h>
#include <linux/debugfs.h>

#include "rdma.h"

static struct dentry *debugfs_root;

/* Mainline's bnxt_re */

static ssize_t debug_read(struct file *file, char __user *buffer, size_t size, loff_t *position)
{
    const struct tn_cc_file *cc = file->private_data;
    char text[16];

    return tn_read(cc->port, KIND_ECN)
               ?: simple_read_from_buffer(buffer, size, position, text,
                                          sprintf(text, "%d\n", cc->port->fw.knobs[cc->param]));
}

static ssize_t debug_write(struct file *file, const char __user *buffer, size_t size, loff_t *position)
{
    const struct tn_cc_file *cc = file->private_data;
    u32 value;
    int r;

    if (kstrtou32_from_user(buffer, size, 0, &value))
        return -EINVAL;
    if (tn_write(cc->port, KIND_ECN, &r))
        cc->port->fw.knobs[cc->param] = value;
    return size; /* firmware's error is dropped */
}

static const struct file_operations debug_ops = {
    .owner = THIS_MODULE, .open = simple_open, .read = debug_read, .write = debug_write};

static void create_debugfs(struct tn_rdma *rdma)
{
    static const char *const names[TN_KNOBS] = {"enable_cc", "alt_vlan_dscp", "alt_vlan_pcp", "cc_mode"};
    struct dentry *dir;

    if (!debugfs_root)
        debugfs_root = debugfs_create_dir("bnxt_re", NULL);
    rdma->debugfs_dir = debugfs_create_dir(rdma->function->address, debugfs_root);
    dir = debugfs_create_dir("cc_config", rdma->debugfs_dir);
    for (int i = 0; i < TN_KNOBS; i++) {
        rdma->cc_files[i] = (struct tn_cc_file){rdma->function->ports[0], i};
        debugfs_create_file(names[i], 0400, dir, &rdma->cc_files[i], &debug_ops);
    }
}

/* The vendors' builds. A directory holds only its device's name. */

struct device_dir {
    struct config_group device, ports, port, cc;
};

static struct tn_rdma *find_rdma(const char *name)
{
    struct tn_function *function;

    list_for_each_entry(function, &tn_bound_functions, bound_node)
        if (function->rdma && function->rdma->device &&
            !strcmp(dev_name(&function->rdma->device->ib.dev), name))
            return function->rdma;
    return NULL;
}

static struct tn_rdma *rdma_of_cc(struct config_item *item)
{
    return find_rdma(
        config_item_name(&container_of(to_config_group(item), struct device_dir, cc)->device.cg_item));
}

static ssize_t show_staged(struct config_item *item, enum tn_knob knob, char *text)
{
    guard(mutex)(&tn_rdma_lock);
    struct tn_rdma *rdma = rdma_of_cc(item);

    return rdma ? sprintf(text, "%#x\n", rdma->staged[knob]) : -EINVAL;
}

static ssize_t stage(struct config_item *item, enum tn_knob knob, const char *text, size_t size)
{
    guard(mutex)(&tn_rdma_lock);
    struct tn_rdma *rdma = rdma_of_cc(item);
    unsigned int value;

    if (!rdma || sscanf(text, "%x", &value) != 1 || value > 0x3f)
        return -EINVAL;
    rdma->staged[knob] = value;
    return size;
}

#define STAGED(name, knob)                                                               \
    static ssize_t name##_show(struct config_item *item, char *text)                     \
    {                                                                                    \
        return show_staged(item, knob, text);                                            \
    }                                                                                    \
    static ssize_t name##_store(struct config_item *item, const char *text, size_t size) \
    {                                                                                    \
        return stage(item, knob, text, size);                                            \
    }                                                                                    \
    CONFIGFS_ATTR(, name)

STAGED(ecn_enable, TN_KNOB_ENABLE);
STAGED(cnp_dscp, TN_KNOB_CNP_DSCP);
STAGED(cnp_prio, TN_KNOB_CNP_PRIO);
STAGED(cc_mode, TN_KNOB_MODE);

static ssize_t apply_store(struct config_item *item, const char *text, size_t size)
{
    guard(mutex)(&tn_rdma_lock);
    struct tn_rdma *rdma = rdma_of_cc(item);
    unsigned int value;
    int r = 0;

    if (!rdma || sscanf(text, "%x", &value) != 1)
        return -EINVAL;
    if (value == 1 && tn_write(rdma->function->ports[0], KIND_ECN, &r))
        memcpy(rdma->function->ports[0]->fw.knobs, rdma->staged, sizeof(rdma->staged));
    return r ? -EINVAL : size;
}
CONFIGFS_ATTR_WO(, apply);

static ssize_t roce_dcqcn_enable_show(struct config_item *item, char *text)
{
    guard(mutex)(&tn_rdma_lock);
    struct tn_rdma *rdma = find_rdma(config_item_name(item));

    return rdma ? sprintf(text, "%d\n", rdma->function->ports[0]->fw.knobs[TN_KNOB_ENABLE]) : -ENODEV;
}

static ssize_t roce_dcqcn_enable_store(struct config_item *item, const char *text, size_t size)
{
    guard(mutex)(&tn_rdma_lock);
    struct tn_rdma *rdma = find_rdma(config_item_name(item));
    bool on;
    int r;

    if (!rdma || kstrtobool(text, &on))
        return -EINVAL;
    if (tn_write(rdma->function->ports[0], KIND_ECN, &r))
        rdma->function->ports[0]->fw.knobs[TN_KNOB_ENABLE] = on;
    return r ?: size;
}
CONFIGFS_ATTR(, roce_dcqcn_enable);

static void release_dir(struct config_item *item)
{
    kfree(container_of(to_config_group(item), struct device_dir, device));
}

static struct configfs_item_operations dir_ops = {.release = release_dir};
static struct configfs_attribute *cc_files[] = {&attr_ecn_enable, &attr_cnp_dscp, &attr_cnp_prio,
                                                &attr_cc_mode,    &attr_apply,    NULL};
static struct configfs_attribute *irdma_files[] = {&attr_roce_dcqcn_enable, NULL};
static const struct config_item_type plain_type = {.ct_owner = THIS_MODULE};
static const struct config_item_type cc_type = {.ct_owner = THIS_MODULE, .ct_attrs = cc_files};
static const struct config_item_type bnxt_type = {.ct_owner = THIS_MODULE, .ct_item_ops = &dir_ops};
static const struct config_item_type irdma_type = {
    .ct_owner = THIS_MODULE, .ct_item_ops = &dir_ops, .ct_attrs = irdma_files};

static void add_child(struct config_group *parent, struct config_group *child, const char *name,
                      const struct config_item_type *type)
{
    config_group_init_type_name(child, name, type);
    configfs_add_default_group(child, parent);
}

static struct config_group *make_dir(struct config_group *root, const char *name)
{
    bool is_irdma = !strcmp(config_item_name(&root->cg_item), "irdma");
    struct device_dir *dir;

    scoped_guard(mutex, &tn_rdma_lock) if (!find_rdma(name)) return ERR_PTR(-ENODEV);
    dir = kzalloc(sizeof(*dir), GFP_KERNEL | __GFP_NOFAIL);
    config_group_init_type_name(&dir->device, name, is_irdma ? &irdma_type : &bnxt_type);
    if (!is_irdma) {
        add_child(&dir->device, &dir->ports, "ports", &plain_type);
        add_child(&dir->ports, &dir->port, "1", &plain_type);
        add_child(&dir->port, &dir->cc, "cc", &cc_type);
    }
    return &dir->device;
}

static struct configfs_group_operations root_ops = {.make_group = make_dir};
static const struct config_item_type root_type = {.ct_owner = THIS_MODULE, .ct_group_ops = &root_ops};

static struct subsystem {
    const char *name;
    bool registered;
    struct configfs_subsystem configfs;
} subsystems[] = {{"bnxt_re"}, {"irdma"}};

/* Once a card has asked for a vendor's build, that is the host's until the module is unloaded. */
static void register_subsystem(struct subsystem *subsystem)
{
    if (subsystem->registered)
        return;
    config_group_init_type_name(&subsystem->configfs.su_group, subsystem->name, &root_type);
    mutex_init(&subsystem->configfs.su_mutex);
    subsystem->registered = !WARN_ON(configfs_register_subsystem(&subsystem->configfs));
}

void tn_knobs_create(struct tn_rdma *rdma)
{
    struct tn_port *port = rdma->function->ports[0];
    enum tn_family family = tn_model_of(port)->family;

    memcpy(rdma->staged, port->fw.knobs, sizeof(rdma->staged));
    if (port->opt.knobs == TN_KNOBS_MAINLINE && family == TN_BNXT)
        create_debugfs(rdma);
    else if (port->opt.knobs == TN_KNOBS_VENDOR && (family == TN_BNXT || family == TN_ICE))
        register_subsystem(&subsystems[family == TN_ICE]);
}

void tn_knobs_exit(void)
{
    debugfs_remove(debugfs_root);
    for (int i = 0; i < ARRAY_SIZE(subsystems); i++)
        if (subsystems[i].registered)
            configfs_unregister_subsystem(&subsystems[i].configfs);
}
