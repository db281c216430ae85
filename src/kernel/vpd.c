#include "roced/kernel/vpd.h"

#include "roced/kernel/pci.h"

#define TAG_NAME 0x82
#define TAG_READ_ONLY 0x90
/* A resource begins with a tag and a 16-bit length, a field with two letters and an 8-bit length. */
#define HEADER_SIZE 3
#define VPD_SIZE_LIMIT 4096

static size_t resource_length(const uint8_t *header)
{
    return header[1] | (size_t)header[2] << 8;
}

static void take_text(char *buffer, size_t size, const uint8_t *bytes, size_t length)
{
    AUTO_FREE char *padded = xstrndup((const char *)bytes, length);
    string_copy(buffer, size, strip(padded));
}

static void parse_fields(const uint8_t *bytes, size_t size, Vpd *vpd)
{
    for (size_t at = 0; at + HEADER_SIZE <= size; at += HEADER_SIZE + bytes[at + 2]) {
        const uint8_t *field = bytes + at;
        if (at + HEADER_SIZE + field[2] > size)
            return;
        if (memcmp(field, "PN", 2) == 0)
            take_text(vpd->part, sizeof(vpd->part), field + HEADER_SIZE, field[2]);
        else if (memcmp(field, "SN", 2) == 0)
            take_text(vpd->serial, sizeof(vpd->serial), field + HEADER_SIZE, field[2]);
    }
}

int vpd_parse(const uint8_t *bytes, size_t size, Vpd *ret)
{
    *ret = (Vpd){0};
    if (size < HEADER_SIZE || bytes[0] != TAG_NAME || HEADER_SIZE + resource_length(bytes) > size)
        return -EBADMSG;
    take_text(ret->name, sizeof(ret->name), bytes + HEADER_SIZE, resource_length(bytes));

    size_t at = HEADER_SIZE + resource_length(bytes);
    if (at + HEADER_SIZE <= size && bytes[at] == TAG_READ_ONLY)
        parse_fields(bytes + at + HEADER_SIZE, MIN(resource_length(bytes + at), size - at - HEADER_SIZE),
                     ret);
    return 0;
}

int vpd_read(const char *root, const char *address, Vpd *ret)
{
    *ret = (Vpd){0};
    bool vf = path_exists(AT_FDCWD, PCI_DEVICE_PATH "/physfn", root, address);
    AUTO_FREE char *path = xasprintf(PCI_DEVICE_PATH "%s/vpd", root, address, vf ? "/physfn" : "");
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return -errno;

    /* Every four bytes cost a slow exchange with the card, so stop after the two resources that matter. */
    uint8_t bytes[VPD_SIZE_LIMIT];
    size_t size = 0;
    for (int resource = 0; resource < 2 && size + HEADER_SIZE <= sizeof(bytes); resource++) {
        if (read(fd, bytes + size, HEADER_SIZE) != HEADER_SIZE)
            break;
        size_t length = resource_length(bytes + size);
        size += HEADER_SIZE;
        ssize_t n = read(fd, bytes + size, MIN(length, sizeof(bytes) - size));
        if (n < 0)
            return -errno;
        size += (size_t)n;
    }
    return vpd_parse(bytes, size, ret);
}
