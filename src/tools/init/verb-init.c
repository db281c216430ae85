#include "roced/base/log.h"
#include "roced/cli/common.h"
#include "roced/device/adapter.h"
#include "roced/settings/agent.h"
#include "roced/settings/group.h"
#include "roced/tools/init/first-file.h"
#include "roced/tools/init/routes.h"

static FoundPort look_at(Port *port, const char *default_route)
{
    FoundPort found = {.port = port, .default_route = default_route && port_is_called(port, default_route)};
    Board board = {0};
    (void)adapter_board(HOST_ROOT, port, &board);
    STRING_COPY(found.board, board.psid);
    if (adapter_rate(HOST_ROOT, port, &found.rate) < 0)
        found.rate = 0;

    AUTO_TARGET target = {0};
    AUTO_VALUE dcbx = {0};
    target_init(&target, port, NULL);
    found.firmware_dcbx = target_read(&target, "dcbx", &dcbx) >= 0 && dcbx.number == DCBX_FIRMWARE;
    (void)path_read(&target, &found.path, NULL);
    if (found.path.flow_control.pfc != 0 && marking_tos(&found.path.marking) == TOS_UNKNOWN)
        log_warning("%s has PFC, but its ToS cannot be read%s. The file may not keep it.", port->name,
                    geteuid() == 0 ? "" : " without root");
    return found;
}

static int run(const Invocation *invocation)
{
    AUTO_INVENTORY inventory = {0};
    AUTO_PORT_LIST ports = {0};
    int status = cli_select_ports(&invocation->arguments, &inventory, &ports);
    if (status != EXIT_FINE)
        return status;
    if (ports.count == 0) {
        log_error("This host has no RDMA ports. \"rocectl doctor\" may say why.");
        return EXIT_TROUBLE;
    }

    /* Whoever names a port wants it managed. */
    AUTO_FREE char *default_route =
        invocation->arguments.count > 0 ? NULL : default_route_interface(HOST_ROOT);
    AUTO_FREE FoundPort *found = xcalloc(ports.count, sizeof(*found));
    for (size_t i = 0; i < ports.count; i++)
        found[i] = look_at(ports.items[i], default_route);

    AUTO_FREE char *file = first_file(found, ports.count);
    (void)fputs(file, stdout);
    return EXIT_FINE;
}

const Verb verb_init = {
    .name = "init",
    .arguments = "[PORT...]",
    .summary = "Print a first configuration for this host's cards",
    .description = "Writes nothing. To keep what a boot script has set, use export instead.",
    .section = SECTION_CONFIGURE,
    .needs_no_config = true,
    .run = run,
};
