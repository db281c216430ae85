// SPDX-License-Identifier: GPL-2.0
/*
 * /proc/testnic: write one command, then read its answer from the same descriptor. docs/lab.md lists
 * the commands. It is not in debugfs, which kernel lockdown closes.
 */
#include <linux/proc_fs.h>
#include <linux/rtnetlink.h>

#include "testnic.h"

#define MAX_WORDS 32

static const struct tn_options default_options = {
    .ports = 2,
    .factory_ecn = 1,
    .factory_pause = 1,
    .link_delay_ms = 300,
    .cell = 128,
    .pool = 1048320,
    .max_mtu = 9978,
    .speed = 100000,
    .plugged = 1,
    .subnet_manager = 1,
    .pcie_gen = 4,
    .pcie_width = 16,
    .slot_gen = 4,
    .slot_width = 16,
    .psid = "MT_0000000013",
    .firmware = "16.35.4030",
};

/* An int in struct tn_port that has a name in the commands. */
struct field {
    const char *name;
    size_t offset;
    int min, max;
    const char *words[3]; /* names for 0, 1 and 2 */
};

#define RANGE(name, member, min, max)                    \
    {                                                    \
        name, offsetof(struct tn_port, member), min, max \
    }
#define CHOICE(name, member, ...)                                        \
    {                                                                    \
        name, offsetof(struct tn_port, member), .words = { __VA_ARGS__ } \
    }
#define SWITCH(name, member) CHOICE(name, member, "off", "on")

static const struct field fields[] = {
    RANGE("ports", opt.ports, 1, 2),
    RANGE("representors", opt.representors, 0, TN_MAX_REPRESENTORS),
    SWITCH("keep", opt.keep),
    CHOICE("rdma", opt.rdma, "own", "soft", "none"),
    CHOICE("factory-dcbx", opt.factory_dcbx_firmware, "host", "firmware"),
    SWITCH("factory-ecn", opt.factory_ecn),
    SWITCH("factory-pause", opt.factory_pause),
    RANGE("ecn-delay", opt.ecn_delay_ms, 0, INT_MAX),
    RANGE("rdma-delay", opt.rdma_delay_ms, 0, INT_MAX),
    RANGE("link-delay", opt.link_delay_ms, 0, INT_MAX),
    SWITCH("ecn-params-folder", opt.ecn_params_folder),
    RANGE("cell", opt.cell, 1, 4096),
    RANGE("pool", opt.pool, 1, INT_MAX),
    RANGE("max-mtu", opt.max_mtu, 1500, 65535),
    RANGE("speed", opt.speed, 1000, 800000),
    SWITCH("cable", opt.plugged),
    SWITCH("subnet-manager", opt.subnet_manager),
    RANGE("pcie-gen", opt.pcie_gen, 1, 4),
    RANGE("pcie-width", opt.pcie_width, 1, 16),
    RANGE("slot-gen", opt.slot_gen, 1, 5),
    RANGE("slot-width", opt.slot_width, 1, 16),

    /* The firmware's state. Setting it is a change that no notification tells of. */
    CHOICE("trust", fw.trust_dscp, "pcp", "dscp"),
    RANGE("pfc", fw.pfc, 0, 0xff),
    SWITCH("pause-rx", fw.pause_rx),
    SWITCH("pause-tx", fw.pause_tx),
    RANGE("stall", fw.stall_ms, 0, 8000),
    RANGE("ecn-np", fw.ecn_enabled[0], 0, 0xff),
    RANGE("ecn-rp", fw.ecn_enabled[1], 0, 0xff),
    RANGE("cnp-dscp", fw.cc[0], 0, 63),
    RANGE("lossless-buffers", fw.lossless_buffers, 0, 0xff),
};

/* A command for one port. It may leave an answer. */
struct request {
    int argc;
    char **argv;
    u64 total;
    char answer[32];
};

static DEFINE_MUTEX(control_lock);

static const struct field *find_field(const char *name)
{
    for (int i = 0; i < ARRAY_SIZE(fields); i++)
        if (!strcmp(fields[i].name, name))
            return &fields[i];
    return NULL;
}

static int assign(struct tn_port *port, const char *assignment)
{
    char copy[64], *text = copy, *name;
    const struct field *field;
    int value;

    strscpy(copy, assignment);
    name = strsep(&text, "=");
    if (text && !strcmp(name, "psid"))
        return min(strscpy(port->opt.psid, text), 0);
    if (text && !strcmp(name, "firmware"))
        return min(strscpy(port->opt.firmware, text), 0);

    field = find_field(name);
    if (!field || !text)
        return -ENOENT;
    if (field->words[0])
        value = match_string(field->words, ARRAY_SIZE(field->words), text);
    else if (kstrtoint(text, 0, &value) || value < field->min || value > field->max)
        value = -1;
    if (value < 0)
        return -EINVAL;
    *(int *)((char *)port + field->offset) = value;
    return 0;
}

static int assign_all(struct tn_port *port, int argc, char **argv)
{
    int r = 0;

    for (int i = 0; i < argc && r == 0; i++)
        r = assign(port, argv[i]);
    return r;
}

static int command_set(struct tn_port *port, struct request *request)
{
    int r;

    rtnl_lock();
    r = assign_all(port, request->argc, request->argv);
    tn_link_update(port);
    rtnl_unlock();
    tn_bus_update_links(port->function->card);
    return r;
}

static int command_get(struct tn_port *port, struct request *request)
{
    const struct field *field = find_field(request->argv[0]);
    int value;

    if (!field) {
        int r = tn_meter_get(port, request->argv[0], &request->total);

        sprintf(request->answer, "%llu\n", request->total);
        return r;
    }
    value = *(int *)((char *)port + field->offset);
    if (field->words[0])
        sprintf(request->answer, "%s\n", field->words[value]);
    else
        sprintf(request->answer, "%d\n", value);
    return 0;
}

static int command_zero(struct tn_port *port, struct request *request)
{
    memset(&port->meter, 0, sizeof(port->meter));
    return 0;
}

static int parse_errno(const char *name)
{
    static const char *const names[] = {
        [EPERM] = "EPERM", [EIO] = "EIO",       [EAGAIN] = "EAGAIN",         [ENOMEM] = "ENOMEM",
        [EBUSY] = "EBUSY", [EINVAL] = "EINVAL", [EOPNOTSUPP] = "EOPNOTSUPP", [ETIMEDOUT] = "ETIMEDOUT",
    };

    for (int i = 0; i < ARRAY_SIZE(names); i++)
        if (names[i] && !strcmp(names[i], name))
            return i;
    return 0;
}

static int set_fault(struct tn_fault *fault, const char *what, int number)
{
    if (!strcmp(what, "none")) {
        *fault = (struct tn_fault){};
    } else if (!strcmp(what, "unreadable")) {
        fault->unreadable = true;
    } else if (!strcmp(what, "delay") && number >= 0) {
        fault->delay_us = number;
    } else if (!strcmp(what, "ignore") || parse_errno(what)) {
        fault->refuse = parse_errno(what);
        fault->ignore = !fault->refuse;
        fault->times = number;
    } else {
        return -EINVAL;
    }
    return 0;
}

static int command_fault(struct tn_port *port, struct request *request)
{
    int r = -ENOENT, number = -1;

    if (request->argc > 2 && kstrtoint(request->argv[2], 0, &number))
        return -EINVAL;
    for (int kind = 0; kind < TN_KINDS; kind++)
        if (!strcmp(request->argv[0], "all") || !strcmp(request->argv[0], tn_kind_names[kind]))
            r = set_fault(&port->faults[kind], request->argv[1], number);
    return r;
}

static int command_counter(struct tn_port *port, struct request *request)
{
    u64 value, per_second = 0;

    if (kstrtou64(request->argv[1], 0, &value) ||
        (request->argc > 2 && kstrtou64(request->argv[2], 0, &per_second)))
        return -EINVAL;
    return tn_counter_set(port, request->argv[0], value, per_second);
}

static int command_resume(struct tn_port *port, struct request *request)
{
    rtnl_lock();
    if (!port->opt.keep)
        tn_firmware_reset(port);
    if (port->netdev)
        tn_port_attach(port);
    rtnl_unlock();
    return 0;
}

static const struct {
    const char *name;
    int min_arguments;
    int (*run)(struct tn_port *port, struct request *request);
} port_commands[] = {
    {"set", 1, command_set},     {"get", 1, command_get},         {"zero", 0, command_zero},
    {"fault", 2, command_fault}, {"counter", 2, command_counter}, {"resume", 0, command_resume},
};

/* By netdev name or PCI address. A name that is in use wins over one that a port once had. */
static struct tn_port *find_port(const char *name)
{
    struct tn_port *port, *former = NULL;

    list_for_each_entry(port, &tn_ports, node) {
        bool named = !strcmp(port->name, name);

        if ((named && port->netdev) || !strcmp(port->function->address, name))
            return port;
        if (named)
            former = port;
    }
    return former;
}

static int for_ports(const char *name, int (*run)(struct tn_port *, struct request *),
                     struct request *request)
{
    struct tn_port *port;
    int r = -ENODEV;

    if (strcmp(name, "all")) {
        port = find_port(name);
        return port ? run(port, request) : -ENODEV;
    }
    list_for_each_entry(port, &tn_ports, node) {
        r = run(port, request);
        if (r)
            break;
    }
    return r;
}

static int command_add(int argc, char **argv)
{
    struct tn_port *template __free(kfree) = kzalloc(sizeof(*template), GFP_KERNEL);

    if (!template)
        return -ENOMEM;
    template->opt = default_options;
    return assign_all(template, argc - 1, argv + 1) ?: tn_card_add(argv[0], &template->opt);
}

static int run_command(int argc, char **argv, struct request *request)
{
    guard(mutex)(&control_lock);

    if (argc == 1 && !strcmp(argv[0], "reset")) {
        tn_card_remove_all();
        return 0;
    }
    if (argc >= 2 && !strcmp(argv[0], "add"))
        return command_add(argc - 1, argv + 1);

    *request = (struct request){.argc = argc - 2, .argv = argv + 2};
    for (int i = 0; i < ARRAY_SIZE(port_commands); i++)
        if (request->argc >= port_commands[i].min_arguments && !strcmp(argv[0], port_commands[i].name))
            return for_ports(argv[1], port_commands[i].run, request);
    return -EINVAL;
}

static ssize_t control_write(struct file *file, const char __user *text, size_t size, loff_t *position)
{
    char *line __free(kfree) = memdup_user_nul(text, min(size, PAGE_SIZE));
    char *argv[MAX_WORDS], *rest = line, *word;
    int argc = 0;

    if (IS_ERR(line))
        return PTR_ERR(line);
    while ((word = strsep(&rest, " \n"))) {
        if (argc == MAX_WORDS)
            return -E2BIG;
        if (*word)
            argv[argc++] = word;
    }
    return run_command(argc, argv, file->private_data) ?: size;
}

/* Hands out the answer piece by piece, because a shell reads a byte at a time. */
static ssize_t control_read(struct file *file, char __user *text, size_t size, loff_t *position)
{
    struct request *request = file->private_data;
    size_t length = strlen(request->answer);

    size = min(size, length);
    if (copy_to_user(text, request->answer, size))
        return -EFAULT;
    memmove(request->answer, request->answer + size, length - size + 1);
    return size;
}

static int control_open(struct inode *inode, struct file *file)
{
    file->private_data = kzalloc(sizeof(struct request), GFP_KERNEL);
    return file->private_data ? nonseekable_open(inode, file) : -ENOMEM;
}

static int control_release(struct inode *inode, struct file *file)
{
    kfree(file->private_data);
    return 0;
}

static const struct proc_ops control_ops = {
    .proc_open = control_open,
    .proc_read = control_read,
    .proc_write = control_write,
    .proc_release = control_release,
};

static int __init testnic_init(void)
{
    int r;

    tn_ecn_init();
    r = tn_bus_init();
    if (r)
        return r;
    r = register_netdevice_notifier(&tn_name_notifier);
    if (r) {
        tn_bus_exit();
        return r;
    }
    WARN_ON(!proc_create("testnic", 0600, NULL, &control_ops));
    return 0;
}

static void __exit testnic_exit(void)
{
    remove_proc_entry("testnic", NULL);
    tn_card_remove_all();
    unregister_netdevice_notifier(&tn_name_notifier);
    tn_bus_exit();
}

module_init(testnic_init);
module_exit(testnic_exit);
MODULE_DESCRIPTION("The hardware of roced's test NIC");
MODULE_LICENSE("GPL");
