/* Reading a file, through libpcap. */
#include <netinet/ether.h>

#include "roced/cli/library.h"
#include "roced/tools/neighbors/capture.h"

#if HAVE_LIBPCAP
#include <pcap/pcap.h>
#include <pcap/sll.h>

#define FUNCTIONS(X)                           \
    X(pcap_close)                              \
    X(pcap_datalink)                           \
    X(pcap_datalink_val_to_description_or_dlt) \
    X(pcap_geterr)                             \
    X(pcap_next_ex)                            \
    X(pcap_open_offline)
LIBRARY_SYMBOLS(FUNCTIONS);

DEFINE_CLEANUP(pcap_t *, sym_pcap_close)

/* "tcpdump -i any" writes a header of its own. Puts an Ethernet header in its place. */
static void uncook(int link_type, const uint8_t *data, size_t length, Text *frame)
{
    bool second = link_type == DLT_LINUX_SLL2;
    size_t header = second ? SLL2_HDR_LEN : SLL_HDR_LEN;
    size_t source = second ? offsetof(struct sll2_header, sll2_addr) : offsetof(struct sll_header, sll_addr);
    size_t type =
        second ? offsetof(struct sll2_header, sll2_protocol) : offsetof(struct sll_header, sll_protocol);
    static const uint8_t destination[ETH_ALEN];

    if (length < header)
        return;
    text_add_bytes(frame, destination, ETH_ALEN);
    text_add_bytes(frame, data + source, ETH_ALEN);
    text_add_bytes(frame, data + type, 2);
    text_add_bytes(frame, data + header, length - header);
}

static void add_unless_own(LldpCapture *capture, const uint8_t *frame, size_t length)
{
    struct ether_addr own;

    if (length >= ETH_HLEN && capture->port && ether_aton_r(capture->port->link.mac, &own) &&
        memcmp(frame + ETH_ALEN, &own, ETH_ALEN) == 0)
        return;
    lldp_capture_add_frame(capture, frame, length);
}

static int read_file(const char *path, LldpCapture *capture, char **ret_error)
{
    char error[PCAP_ERRBUF_SIZE] = "";
    CLEANUP(sym_pcap_closep) pcap_t *file = sym_pcap_open_offline(path, error);
    if (!file) {
        /* Only some of libpcap's messages begin with the path. */
        AUTO_FREE char *prefix = xasprintf("%s: ", path);
        *ret_error = xstrdup(startswith(error, prefix) ?: error);
        return -EINVAL;
    }

    int link_type = sym_pcap_datalink(file);
    if (link_type != DLT_EN10MB && link_type != DLT_LINUX_SLL && link_type != DLT_LINUX_SLL2) {
        *ret_error =
            xasprintf("it holds %s, not Ethernet", sym_pcap_datalink_val_to_description_or_dlt(link_type));
        return -EINVAL;
    }

    struct pcap_pkthdr *header = NULL;
    const uint8_t *data = NULL;
    int r = 0;
    while ((r = sym_pcap_next_ex(file, &header, &data)) == 1) {
        AUTO_TEXT frame = {0};
        if (link_type == DLT_EN10MB)
            text_add_bytes(&frame, data, header->caplen);
        else
            uncook(link_type, data, header->caplen, &frame);
        add_unless_own(capture, (const uint8_t *)text_string(&frame), frame.length);
    }
    if (r == PCAP_ERROR_BREAK)
        return 0;
    *ret_error = xstrdup(sym_pcap_geterr(file));
    return -EBADMSG;
}
#else
static int read_file(UNUSED const char *path, UNUSED LldpCapture *capture, UNUSED char **ret_error)
{
    return -ELIBACC;
}
#endif

static const char *pcap_unavailable(void)
{
    static Library library = {
        .name = "libpcap",
        /* Debian and its family kept the older name. */
        .sonames = {"libpcap.so.1", "libpcap.so.0.8"},
        .deb = "libpcap0.8",
        .rpm = "libpcap",
        .deb_dev = "libpcap-dev",
        .rpm_dev = "libpcap-devel",
#if HAVE_LIBPCAP
        .symbols = symbols,
#endif
    };
    return library_load(&library);
}

int lldp_read_file(const char *path, LldpCapture *capture, char **ret_error)
{
    if (!pcap_unavailable())
        return read_file(path, capture, ret_error);
    *ret_error = xstrdup(pcap_unavailable());
    return -ELIBACC;
}
