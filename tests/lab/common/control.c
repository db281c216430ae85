// SPDX-License-Identifier: GPL-2.0
#include "control.h"

#include <linux/proc_fs.h>

#define MAX_WORDS 32

static const struct lab_hardware *hardware;
static DEFINE_MUTEX(control_lock);

/* A driver adds VFs without control_lock, so ports are added with RCU's ordering. */
static LIST_HEAD(ports);
static DEFINE_SPINLOCK(ports_lock);

void lab_port_add(struct lab_port *port)
{
    guard(spinlock)(&ports_lock);
    list_add_tail_rcu(&port->node, &ports);
}

void lab_ports_forget(void)
{
    INIT_LIST_HEAD(&ports);
}

/* Keeps a copy of the name, so that the commands work without the RTNL lock and after the netdev is gone. */
static int note_name(struct notifier_block *block, unsigned long event, void *info)
{
    struct net_device *netdev = netdev_notifier_info_to_dev(info);
    struct lab_port *port;

    if (event != NETDEV_REGISTER && event != NETDEV_CHANGENAME && event != NETDEV_UNREGISTER)
        return NOTIFY_DONE;
    port = hardware->port_of(netdev);
    if (port) {
        strscpy(port->name, netdev->name);
        port->has_netdev = event != NETDEV_UNREGISTER;
    }
    return NOTIFY_DONE;
}

static struct notifier_block name_notifier = {.notifier_call = note_name};

const char *lab_value_of(const char *assignment, const char *name)
{
    size_t length = str_has_prefix(assignment, name);

    return length && assignment[length] == '=' ? assignment + length + 1 : NULL;
}

int lab_field_assign(const struct lab_field *fields, void *object, const char *assignment)
{
    for (const struct lab_field *field = fields; field->name; field++) {
        const char *text = lab_value_of(assignment, field->name);
        int value;

        if (!text)
            continue;
        if (field->words[0])
            value = match_string(field->words, ARRAY_SIZE(field->words), text);
        else if (kstrtoint(text, 0, &value) || value < field->min || value > field->max)
            value = -1;
        if (value < 0)
            return -EINVAL;
        *(int *)(object + field->offset) = value;
        return 0;
    }
    return -ENOENT;
}

int lab_field_format(const struct lab_field *fields, const void *object, const char *name,
                     char answer[LAB_ANSWER_SIZE])
{
    for (const struct lab_field *field = fields; field->name; field++) {
        int value = *(const int *)(object + field->offset);

        if (strcmp(field->name, name))
            continue;
        if (field->words[0])
            strscpy(answer, field->words[value], LAB_ANSWER_SIZE);
        else
            sprintf(answer, "%d", value);
        return 0;
    }
    return -ENOENT;
}

/* A command on its way through one port or all. */
struct request {
    const char *verb;
    int argc;
    char **argv;
    u64 total;
    char *answer;
};

static int run_on_port(struct lab_port *port, struct request *request)
{
    if (!strcmp(request->verb, "get") && request->argc == 1) {
        if (lab_meter_get(&port->meter, request->argv[0], &request->total))
            return hardware->get(port, request->argv[0], request->answer);
        sprintf(request->answer, "%llu", request->total);
        return 0;
    }
    if (!strcmp(request->verb, "zero")) {
        memset(&port->meter.count, 0, sizeof(port->meter.count));
        return 0;
    }
    if (!strcmp(request->verb, "fault") && request->argc >= 2)
        return lab_meter_set_fault(&port->meter, request->argc, request->argv);

    for (const struct lab_command *command = hardware->commands; command->name; command++)
        if (!strcmp(request->verb, command->name) && request->argc >= command->min_arguments)
            return command->run(port, request->argc, request->argv);
    return -EINVAL;
}

/* By netdev name or PCI address. A name that is in use wins over one that a port once had. */
static struct lab_port *find_port(const char *name)
{
    struct lab_port *port, *former = NULL;

    list_for_each_entry(port, &ports, node) {
        bool named = !strcmp(port->name, name);

        if ((named && port->has_netdev) || !strcmp(port->address, name))
            return port;
        if (named)
            former = port;
    }
    return former;
}

static int run_on_ports(const char *name, struct request *request)
{
    struct lab_port *port;
    int r = -ENODEV;

    if (strcmp(name, "all")) {
        port = find_port(name);
        return port ? run_on_port(port, request) : -ENODEV;
    }
    list_for_each_entry(port, &ports, node) {
        r = run_on_port(port, request);
        if (r)
            break;
    }
    return r;
}

static int run_command(int argc, char **argv, char *answer)
{
    guard(mutex)(&control_lock);

    if (argc == 1 && !strcmp(argv[0], "reset")) {
        hardware->remove_all();
        return 0;
    }
    if (argc < 2)
        return -EINVAL;
    if (!strcmp(argv[0], "add"))
        return hardware->add(argv[1], argc - 2, argv + 2);
    return run_on_ports(argv[1], &(struct request){argv[0], argc - 2, argv + 2, .answer = answer});
}

static ssize_t control_write(struct file *file, const char __user *text, size_t size, loff_t *position)
{
    char *line __free(kfree) = memdup_user_nul(text, min(size, PAGE_SIZE));
    char *argv[MAX_WORDS], *rest = line, *word, *answer = file->private_data;
    int argc = 0, r;

    if (IS_ERR(line))
        return PTR_ERR(line);
    while ((word = strsep(&rest, " \n"))) {
        if (argc == MAX_WORDS)
            return -E2BIG;
        if (*word)
            argv[argc++] = word;
    }
    answer[0] = 0;
    r = run_command(argc, argv, answer);
    if (answer[0])
        strcat(answer, "\n");
    return r ?: size;
}

/* Hands out the answer piece by piece, because a shell reads a byte at a time. */
static ssize_t control_read(struct file *file, char __user *text, size_t size, loff_t *position)
{
    char *answer = file->private_data;
    size_t length = strlen(answer);

    size = min(size, length);
    if (copy_to_user(text, answer, size))
        return -EFAULT;
    memmove(answer, answer + size, length - size + 1);
    return size;
}

static int control_open(struct inode *inode, struct file *file)
{
    file->private_data = kzalloc(LAB_ANSWER_SIZE + 1, GFP_KERNEL);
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

int lab_control_init(const struct lab_hardware *own_hardware)
{
    hardware = own_hardware;
    if (!proc_create("nic", 0600, NULL, &control_ops))
        return -ENOMEM;
    return register_netdevice_notifier(&name_notifier);
}

void lab_control_exit(void)
{
    remove_proc_entry("nic", NULL);
    hardware->remove_all();
    unregister_netdevice_notifier(&name_notifier);
}
