/* The socket filter on this host's kernel, in a network namespace of the test's own. */
#include <linux/rtnetlink.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "roced/host/actor.h"
#include "roced/kernel/link.h"
#include "roced/kernel/netlink.h"
#include "roced/kernel/sender.h"
#include "support/test.h"

#define LOOPBACK 1
#define SKIPPED 77

static SenderRing ring;

static void keep(const Sender *sender, void *userdata)
{
    *(Sender *)userdata = *sender;
}

static pid_t change_mtu(unsigned times)
{
    static unsigned mtu = 2000;
    int status = -1;
    pid_t pid = fork();
    if (pid == 0) {
        (void)prctl(PR_SET_NAME, "stranger");
        while (times-- > 0)
            if (link_set_mtu(LOOPBACK, ++mtu) < 0)
                _exit(1);
        _exit(0);
    }
    mtu += times;
    waitpid(pid, &status, 0);
    assert_int_equal(status, 0);
    return pid;
}

static void a_writer_that_has_exited_is_named(UNUSED void **state)
{
    Sender sender = {0};
    pid_t pid = change_mtu(1);
    assert_int_equal(sender_ring_drain(&ring, keep, &sender), 0);

    Actor self = actor_read("", getpid());
    assert_false(sender_is_kernel(&sender));
    assert_int_equal(sender.uid, getuid());
    assert_int_equal(sender.login_uid, self.login_uid);
    assert_string_equal(sender.comm, "stranger");
    assert_int_equal(((const struct nlmsghdr *)(const void *)sender.message)->nlmsg_type, RTM_NEWLINK);

    /* In a container, the kernel's numbers and paths are not the test's. */
    AUTO_FREE char *space = NULL;
    if (link_read_name(AT_FDCWD, &space, "/proc/self/ns/pid") >= 0 && streq(space, "pid:[4026531836]"))
        assert_int_equal(sender.pid, pid);
}

static void a_full_ring_says_so_and_goes_on(UNUSED void **state)
{
    Sender sender = {0};
    change_mtu(500);
    assert_int_equal(sender_ring_drain(&ring, keep, &sender), -ENOBUFS);
    for (int i = 0; i < 5; i++) {
        sender = (Sender){0};
        change_mtu(40);
        assert_int_equal(sender_ring_drain(&ring, keep, &sender), 0);
        assert_string_equal(sender.comm, "stranger");
    }
}

int main(void)
{
    AUTO_BTF btf = {0};
    AUTO_CLOSE int ring_fd =
        unshare(CLONE_NEWNET) < 0 || access(BTF_KERNEL_PATH, R_OK) < 0 ? -1 : sender_ring_new();
    if (ring_fd < 0) {
        puts("Skipped: needs root, and a kernel with BPF and BTF");
        return SKIPPED;
    }

    CLEANUP(nl_socket_freep) struct nl_sock *socket = NULL;
    assert_int_equal(btf_read(BTF_KERNEL_PATH, &btf), 0);
    AUTO_CLOSE int filter = sender_filter_new(&btf, ring_fd, NETLINK_ROUTE);
    assert_int_equal(MIN(filter, 0), 0);
    assert_int_equal(sender_ring_map(ring_fd, &ring), 0);
    assert_int_equal(netlink_listener_new(NETLINK_ROUTE, &socket), 0);
    assert_int_equal(sender_filter_attach(nl_socket_get_fd(socket), filter), 0);
    assert_int_equal(nl_socket_add_membership(socket, RTNLGRP_LINK), 0);

    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_writer_that_has_exited_is_named),
        cmocka_unit_test(a_full_ring_says_so_and_goes_on),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
