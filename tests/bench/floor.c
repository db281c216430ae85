/* The least that any program must do for trust dscp, PFC on priority 3 and ECN on: read, write what differs,
 * read back. Prints when it began and ended, in microseconds since the epoch, so that starting the process
 * is left out.
 *
 * With --stray it only switches PFC off, as a careless command would. */
#include <inttypes.h>

#include "roced/base/clock.h"
#include "roced/base/file.h"
#include "roced/kernel/dcb.h"

#define PFC_MASK (1 << 3)
#define ECN_FILES 16
#define ECN_PATH "/sys/class/net/%s/ecn/roce_%s/enable/%d"

static DcbState state;

static int set_pfc(const char *port, uint8_t mask)
{
    state.pfc.pfc_en = mask;
    return dcb_set((DcbAddress){port}, DCB_ATTR_IEEE_PFC, &state.pfc, sizeof(state.pfc));
}

static int switch_ecn_on(const char *port, int file)
{
    const char *role = file < ECN_FILES / 2 ? "np" : "rp";
    uint64_t on = 0;
    int r = attr_read_number(AT_FDCWD, &on, ECN_PATH, port, role, file % 8);
    if (r < 0 || on)
        return r;

    r = attr_write(AT_FDCWD, "1", ECN_PATH, port, role, file % 8)
            ?: attr_read_number(AT_FDCWD, &on, ECN_PATH, port, role, file % 8);
    return r < 0 || on ? r : -EIO;
}

static int configure(const char *port)
{
    struct dcb_app entries[64];
    for (size_t dscp = 0; dscp < ELEMENTSOF(entries); dscp++)
        entries[dscp] = (struct dcb_app){IEEE_8021QAZ_APP_SEL_DSCP, (uint8_t)(dscp / 8), (uint16_t)dscp};

    int r = dcb_get(port, &state) ?: dcb_add_apps((DcbAddress){port}, entries, ELEMENTSOF(entries)) ?: set_pfc(port, PFC_MASK) ?: dcb_get(port, &state);
    if (r >= 0 && (state.n_apps != ELEMENTSOF(entries) || state.pfc.pfc_en != PFC_MASK))
        r = -EIO;
    for (int file = 0; r >= 0 && file < ECN_FILES; file++)
        r = switch_ecn_on(port, file);
    return r;
}

int main(int argc, char **argv)
{
    bool stray = argc == 3 && streq(argv[1], "--stray");
    int r = stray ? dcb_get(argv[2], &state) : 0;

    usec_t began = now_realtime();
    if (stray && r >= 0)
        r = set_pfc(argv[2], 0);
    for (int i = 1; !stray && r >= 0 && i < argc; i++)
        r = configure(argv[i]);
    usec_t ended = now_realtime();

    if (r < 0) {
        fprintf(stderr, "floor: %s\n", strerror(-r));
        return EXIT_FAILURE;
    }
    /* Ending a process keeps a processor busy, which would slow the repair that is being timed. */
    if (stray)
        usleep(300 * USEC_PER_MSEC);
    printf("%" PRIu64 " %" PRIu64 "\n", began, ended);
    return EXIT_SUCCESS;
}
