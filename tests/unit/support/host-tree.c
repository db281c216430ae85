#include "host-tree.h"

#define FORMAT_RELATIVE(path)                               \
    va_list arguments;                                      \
    va_start(arguments, path);                              \
    AUTO_FREE char *relative = xvasprintf(path, arguments); \
    va_end(arguments)

void tree_write(const char *root, const char *content, const char *path, ...)
{
    FORMAT_RELATIVE(path);
    scratch_write(root, relative, content);
}

void tree_write_bytes(const char *root, const char *path, const void *bytes, size_t size)
{
    scratch_write(root, path, "");
    AUTO_FREE char *full = xasprintf("%s/%s", root, path);
    AUTO_CLOSE int fd = open(full, O_WRONLY | O_CLOEXEC);
    assert_int_equal(write(fd, bytes, size), size);
}

void tree_remove(const char *root, const char *path, ...)
{
    FORMAT_RELATIVE(path);
    AUTO_SCRATCH *full = xasprintf("%s/%s", root, relative);
    assert_int_equal(faccessat(AT_FDCWD, full, F_OK, AT_SYMLINK_NOFOLLOW), 0);
}

void tree_link(const char *root, const char *target, const char *path, ...)
{
    FORMAT_RELATIVE(path);
    scratch_write(root, relative, "");
    AUTO_FREE char *full = xasprintf("%s/%s", root, relative);
    assert_int_equal(unlink(full), 0);
    assert_int_equal(symlink(target, full), 0);
}

void tree_add_pci(const char *root, const char *chain, const char *vendor, const char *class)
{
    tree_write(root, vendor, "sys/devices/pci0000:00/%s/vendor", chain);
    tree_write(root, class, "sys/devices/pci0000:00/%s/class", chain);
    AUTO_FREE char *target = xasprintf("../../../devices/pci0000:00/%s", chain);
    tree_link(root, target, "sys/bus/pci/devices/%s", basename(chain));
}

void tree_set_link(const char *root, const char *address, const char *which, const char *speed,
                   const char *width)
{
    tree_write(root, speed, "sys/bus/pci/devices/%s/%s_link_speed", address, which);
    tree_write(root, width, "sys/bus/pci/devices/%s/%s_link_width", address, which);
}

void tree_set_config(const char *root, const char *address, uint16_t device_control, uint16_t acs_control,
                     size_t size)
{
    /* Power management, then PCI Express; error reporting, then ACS. */
    const uint8_t config[4096] = {
        [0x06] = 0x10,
        [0x34] = 0x40,
        [0x40] = 0x01,
        0x60,
        [0x60] = 0x10,
        [TREE_DEVICE_CONTROL] = device_control & 0xff,
        device_control >> 8,
        [0x100] = 0x01,
        0x00,
        0x01,
        0x14,
        [0x140] = 0x0d,
        0x00,
        0x01,
        0x00,
        0x5f,
        0x00,
        (uint8_t)acs_control,
    };
    AUTO_FREE char *path = xasprintf("sys/bus/pci/devices/%s/config", address);
    tree_write_bytes(root, path, config, size);
}
