/* The largest read that a card asks of PCIe at once. */
#include "roced/kernel/pci.h"
#include "roced/settings/group.h"

static char *check_size(UNUSED const char *member, Value *value)
{
    return value->number & (value->number - 1) ? xstrdup("expected 128, 256, 512, 1024, 2048 or 4096") : NULL;
}

static const char *lacks(const Port *port, UNUSED const Key *key)
{
    return port->vf ? "a VF follows its PF" : NULL;
}

static int read_size(Target *target, Setting *setting, Value *ret)
{
    unsigned bytes = 0;
    int r = pci_get_max_read_request(HOST_ROOT, target->port->pci, &bytes);
    if (r == -EOPNOTSUPP)
        setting_explain(setting, "the function is not PCI Express");
    ret->number = bytes;
    return r;
}

static int write_size(Target *target, Setting *setting)
{
    int r = pci_set_max_read_request(HOST_ROOT, target->port->pci, (unsigned)setting->want.number);
    if (r == -EPERM)
        setting_explain(setting,
                        "kernel lockdown, which Secure Boot turns on, forbids writing PCI configuration");
    return r;
}

const Group group_max_read_request = {
    .keys =
        (const Key[]){
            {.name = "max-read-request",
             .type = TYPE_NUMBER,
             .min = 128,
             .max = 4096,
             .check = check_size,
             .help = "PCIe MaxReadReq, in bytes"},
            {0},
        },
    .scope = SCOPE_PCI,
    .slow = true,
    .lacks = lacks,
    .read = read_size,
    .write_one = write_size,
};
