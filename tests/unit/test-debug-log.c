/* The debug log: when it is on, and what it says of a request. */
#include <linux/dcbnl.h>
#include <linux/rtnetlink.h>

#include "roced/base/log.h"
#include "roced/kernel/netlink-trace.h"
#include "roced/kernel/netlink.h"
#include "support/config.h"

static void it_costs_nothing_when_off(UNUSED void **state)
{
    int evaluated = 0;
    unsetenv("SYSTEMD_LOG_LEVEL");
    log_want_debug(false);
    log_debug("%d", ++evaluated);
    assert_int_equal(evaluated, 0);

    setenv("SYSTEMD_LOG_LEVEL", "debug", true);
    log_want_debug(false);
    {
        LOG_MUTE_DEBUG;
        log_debug("%d", ++evaluated);
    }
    assert_int_equal(evaluated, 0);
    log_debug("%d", ++evaluated);
    assert_int_equal(evaluated, 1);
}

static void the_files_switch_it_on(UNUSED void **state)
{
    AUTO_CONFIG *on = load_config(FILES("daemon: {log-level: debug}\n"));
    AUTO_CONFIG *off = load_config(FILES("daemon: {log-level: debug}\n", "daemon.log-level: info\n"));
    assert_true(config_wants_debug(on));
    assert_false(config_wants_debug(off));
}

static void writes_are_told_with_their_answer(UNUSED void **state)
{
    AUTO_SCRATCH *root = scratch_new();
    AUTO_FREE char *path = xasprintf("%s/log", root), *log = NULL;
    scratch_write(root, "ecn/enable", "0");
    AUTO_CLOSE int folder = open(root, O_PATH | O_CLOEXEC), saved = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0);
    AUTO_CLOSE int file = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);

    log_want_debug(true);
    dup2(file, STDERR_FILENO);
    (void)attr_write_number(folder, 1, "ecn/enable");
    (void)attr_write(AT_FDCWD, "on", "%s/absent", root);
    dup2(saved, STDERR_FILENO);

    assert_int_equal(file_read(path, 4096, &log, NULL), 0);
    AUTO_FREE char *first = xasprintf("%s/ecn/enable \"1\": ok\n", basename(root));
    assert_contains(log, first);
    assert_contains(log, "/absent \"on\": No such file or directory\n");
}

static struct nl_msg *dcb_message(void)
{
    struct nl_msg *message = nlmsg_alloc_simple(RTM_SETDCB, 0);
    nlmsg_append(message, &(struct dcbmsg){.cmd = DCB_CMD_IEEE_SET}, sizeof(struct dcbmsg), NLMSG_ALIGNTO);
    return message;
}

static void dcb_messages_are_told_in_words(UNUSED void **state)
{
    static const struct ieee_pfc pfc = {.pfc_cap = 8, .pfc_en = 0x10, .delay = 0};
    AUTO_NLMSG *request = dcb_message();
    AUTO_NLMSG *reply = dcb_message();
    nla_put_string(request, DCB_ATTR_IFNAME, "eth0");
    struct nlattr *nest = nla_nest_start(request, DCB_ATTR_IEEE);
    nla_put(request, DCB_ATTR_IEEE_PFC, sizeof(pfc), &pfc);
    struct nlattr *table = nla_nest_start(request, DCB_ATTR_IEEE_APP_TABLE);
    nla_put(request, DCB_ATTR_IEEE_APP, sizeof(struct dcb_app), &(struct dcb_app){5, 3, 26});
    nla_nest_end(request, table);
    nla_nest_end(request, nest);
    nla_put_s8(reply, DCB_ATTR_IEEE, -ENOMEM);

    AUTO_TEXT text = {0};
    netlink_trace_request(&text, nlmsg_hdr(request));
    netlink_trace_reply(&text, nlmsg_hdr(reply));
    assert_string_equal(text_string(&text), "DCB set eth0 pfc=0810 app=5:26>3, status -12");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_costs_nothing_when_off),
        cmocka_unit_test(the_files_switch_it_on),
        cmocka_unit_test(writes_are_told_with_their_answer),
        cmocka_unit_test(dcb_messages_are_told_in_words),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
