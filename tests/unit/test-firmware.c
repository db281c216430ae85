/* What mstconfig and mstreg print, and how they fail. */
#include <signal.h>
#include <sys/wait.h>

#include "roced/device/accel.h"
#include "roced/device/firmware.h"
#include "roced/device/vendor-tool.h"
#include "support/host-tree.h"

#define SAMPLE "tests/unit/samples/mstconfig-query.txt"
#define CAPTURE "../shared/captures/mstconfig/e-query-ConnectX4LX.txt"
/* No machine has this function. */
#define NOWHERE "ffff:ff:1f.7"
#define PREAMBLE "\nDevice #1:\n----------\n\nDevice type:    ConnectX4\nPCI device:     82:00.0\n\n"
#define THREE_COLUMNS PREAMBLE "Configurations:                  Default         Current         Next Boot\n"

static FirmwareTable parse(const char *output)
{
    FirmwareTable table = {0};
    assert_int_equal(firmware_table_parse(output, &table), 0);
    return table;
}

static const FirmwareParameter *find(const FirmwareTable *table, const char *name)
{
    const FirmwareParameter *parameter = firmware_table_find(table, name);
    assert_non_null(parameter);
    return parameter;
}

static void test_three_columns(UNUSED void **state)
{
    AUTO_FIRMWARE_TABLE table =
        parse(THREE_COLUMNS "        CNP_DSCP_P1          48              48              48\n"
                            "*       ROCE_CONTROL         ROCE_ENABLE(2)  DEVICE_DEFAULT(0) ROCE_ENABLE(2)\n"
                            "*       LINK_TYPE_P1         IB(1)           ETH(2)          ETH(2)\n"
                            "        FULL_WIDTH           SIXTEEN_CHARS(1)SIXTEEN_CHARS(1)SIXTEEN_CHARS(1)\n"
                            " RO     NUM_OF_PF            2               2               2\n"
                            "*RO     SERIAL               0x00            0x1f            0x1f\n"
                            "* RO    NO_CURRENT           True(1)         N/A             False(0)\r\n"
                            "        PORT_OWNER           Array[0..15]    Array[0..15]    Array[0..15]\n"
                            "        PORT_OWNER[3]        _256KB(1)       _256KB(1)       _256KB(1)\n"
                            "The '*' shows parameters with next value different from default/current value.\n"
                            "The 'RO' shows parameters which are for read only and cannot be changed\n");
    assert_int_equal(table.parameters.count, 9);
    assert_int_equal(firmware_compare(find(&table, "cnp_dscp_p1"), "48"), FIRMWARE_OK);
    assert_int_equal(firmware_compare(find(&table, "CNP_DSCP_P1"), "4"), FIRMWARE_DIFFERS);
    assert_int_equal(firmware_compare(find(&table, "ROCE_CONTROL"), "roce_enable"), FIRMWARE_RESET_PENDING);
    assert_int_equal(firmware_compare(find(&table, "ROCE_CONTROL"), "0"), FIRMWARE_DIFFERS);
    /* The star alone does not mean that a reset is pending. */
    assert_int_equal(firmware_compare(find(&table, "LINK_TYPE_P1"), "eth"), FIRMWARE_OK);
    assert_int_equal(firmware_compare(find(&table, "FULL_WIDTH"), "1"), FIRMWARE_OK);
    assert_int_equal(firmware_compare(find(&table, "SERIAL"), "31"), FIRMWARE_OK);
    assert_int_equal(firmware_compare(find(&table, "NO_CURRENT"), "off"), FIRMWARE_OK);
    assert_int_equal(firmware_compare(find(&table, "PORT_OWNER[3]"), "_256kb"), FIRMWARE_OK);
    assert_string_equal(find(&table, "PORT_OWNER")->next_boot.label, "Array[0..15]");
    assert_true(find(&table, "NUM_OF_PF")->read_only && find(&table, "SERIAL")->read_only);
    assert_false(find(&table, "ROCE_CONTROL")->read_only);
}

static void test_fewer_columns(UNUSED void **state)
{
    AUTO_FIRMWARE_TABLE one =
        parse(PREAMBLE "Configurations:      Next Boot\n         LLDP_NB_DCBX_P1   True(1)\n");
    assert_int_equal(firmware_compare(find(&one, "LLDP_NB_DCBX_P1"), "yes"), FIRMWARE_OK);

    AUTO_FIRMWARE_TABLE two =
        parse(PREAMBLE "Configurations:      Default    Next Boot\n"
                       "*        NUM_OF_VFS   0   8\n"
                       "Device Firmware does not support reading \"Current\" configurations\n");
    assert_int_equal(two.parameters.count, 1);
    assert_int_equal(firmware_compare(find(&two, "NUM_OF_VFS"), "8"), FIRMWARE_OK);

    AUTO_FIRMWARE_TABLE other =
        parse(PREAMBLE "Configurations:      Current    Next Boot\n*   NUM_OF_VFS   0   8\n");
    assert_int_equal(firmware_compare(find(&other, "NUM_OF_VFS"), "8"), FIRMWARE_RESET_PENDING);

    /* The table of a set has the old value under Next Boot. */
    FirmwareTable none = {0};
    assert_int_equal(firmware_table_parse("Configurations:   Next Boot   New\n   A   0   1\n", &none),
                     -EBADMSG);
}

static void test_assignments(UNUSED void **state)
{
    AUTO_FIRMWARE_TABLE table =
        parse("Configurations:  Next Boot\n FLAG False(0)\n MODE DEVICE_DEFAULT(0)\n");
    AUTO_FREE char *flag = firmware_assignment(find(&table, "FLAG"), "on");
    AUTO_FREE char *mode = firmware_assignment(find(&table, "mode"), "off");
    assert_string_equal(flag, "FLAG=1");
    /* OFF may be a label with any number. */
    assert_string_equal(mode, "MODE=off");
    assert_int_equal(firmware_compare(find(&table, "MODE"), "off"), FIRMWARE_DIFFERS);
}

static void test_false_is_the_label_off(UNUSED void **state)
{
    AUTO_FIRMWARE_TABLE table = parse("Configurations:  Next Boot\n IDLE OFF(1)\n BUSY ALL(0)\n");
    AUTO_FREE char *assignment = firmware_assignment(find(&table, "BUSY"), "False");
    assert_int_equal(firmware_compare(find(&table, "IDLE"), "false"), FIRMWARE_OK);
    assert_int_equal(firmware_compare(find(&table, "IDLE"), "true"), FIRMWARE_DIFFERS);
    assert_int_equal(firmware_compare(find(&table, "BUSY"), "false"), FIRMWARE_DIFFERS);
    assert_string_equal(assignment, "BUSY=OFF");
}

static void test_scope(UNUSED void **state)
{
    assert_true(firmware_is_per_function("roce_control") && firmware_is_per_function("PORT_OWNER[1]"));
    assert_true(firmware_is_per_function("PF_NUM_OF_VF") && firmware_is_per_function("PCI_WR_ORDERING"));
    assert_false(firmware_is_per_function("PF_LOG_BAR_SIZE") || firmware_is_per_function("NUM_OF_VFS"));
    assert_false(firmware_is_per_function("PF_NUM_OF_VF_VALID") || firmware_is_per_function("PF_BAR2_SIZE"));
}

static void test_port_suffix(UNUSED void **state)
{
    static const struct {
        Port port;
        const char *declared, *name;
    } cases[] = {
        {{.pci = "0000:82:00.0", .number = 1}, "A_Pn", "A_P1"},
        {{.pci = "0000:82:00.1", .number = 1}, "A_Pn[2]", "A_P2[2]"},
        {{.pci = "0000:82:00.0", .number = 2}, "A_Pn", "A_P2"},
        {{.pci = "0000:82:00.2", .number = 1, .link.port_name = "p0"}, "A_Pn", "A_P1"},
        {{.pci = "0000:82:00.1", .number = 1}, "A_P1", "A_P1"},
    };
    for (size_t i = 0; i < ELEMENTSOF(cases); i++) {
        AUTO_FREE char *name = firmware_parameter_name(&cases[i].port, cases[i].declared);
        assert_string_equal(name, cases[i].name);
    }
}

static void check_whole_query(const char *path)
{
    AUTO_FREE char *output = NULL;
    assert_int_equal(file_read(path, 1 << 20, &output, NULL), 0);
    AUTO_FIRMWARE_TABLE table = parse(output);

    size_t rows = 0;
    AUTO_STRV lines = strv_split(output, "\n");
    VEC_FOREACH(line, &lines)
        rows += (*line)[0] == ' ' || (*line)[0] == '*';
    assert_int_equal(table.parameters.count, rows);
    assert_int_equal(firmware_compare(find(&table, "LLDP_NB_RX_MODE_P2"), "all"), FIRMWARE_OK);
    assert_int_equal(firmware_compare(find(&table, "LLDP_NB_DCBX_P1"), "true"), FIRMWARE_DIFFERS);
    assert_int_equal(firmware_compare(find(&table, "ROCE_CC_PRIO_MASK_P1"), "0xff"), FIRMWARE_OK);
}

static void test_whole_query(UNUSED void **state)
{
    check_whole_query(SAMPLE);
    if (path_exists(AT_FDCWD, CAPTURE))
        check_whole_query(CAPTURE);
    else
        print_message("Only our own sample was read: there is no " CAPTURE "\n");
}

static void test_register_fields(UNUSED void **state)
{
    AUTO_ACCEL_FIELDS fields = {0};
    assert_int_equal(accel_parse("Sending access register...\n", &fields), -EBADMSG);
    assert_int_equal(accel_parse("Field Name                      | Data\n=====\n"
                                 "roce_adp_retrans_field_select   | 0x00000001\n"
                                 "roce_tx_window_field_select     | 0x00000000\n"
                                 "adaptive_routing_forced_en_field_select | 0x00000000\n"
                                 "roce_adp_retrans_en             | 0x00000001\n"
                                 "roce_tx_window_en               | 0x00000000\n"
                                 "adaptive_routing_forced_en      | 0x00000000\n"
                                 "adp_retx_profile_select         | 0x00000000\n"
                                 "adp_retx_profile                | 0x00000000\n"
                                 "ack_dscp                        | 0x0000001a\n=====\n",
                                 &fields),
                     0);
    assert_int_equal(fields.count, 2);
    assert_int_equal(accel_find(&fields, "roce_adp_retrans_en")->value, 1);
    assert_int_equal(accel_find(&fields, "ack_dscp")->value, 26);
}

static void assert_query(usec_t timeout, int result, const char *complaint)
{
    AUTO_FIRMWARE_TABLE table = {0};
    AUTO_FREE char *error = NULL;
    assert_int_equal(firmware_query(NOWHERE, &(Strv){0}, timeout, &table, &error), result);
    assert_contains(strempty(error), complaint);
}

static void test_real_tools_refuse(UNUSED void **state)
{
    AUTO_FREE char *path = program_find("mstconfig"), *error = NULL;
    if (!path)
        skip();
    assert_query(VENDOR_TOOL_TIMEOUT, -EIO, "mstconfig failed with status 3: ");

    AUTO_ACCEL_FIELDS fields = {0};
    assert_int_equal(accel_get(NOWHERE, &fields, &error), -EIO);
    assert_contains(error, "mstreg failed with status 1: ");
}

static void install_tool(const char *directory, const char *script)
{
    AUTO_FREE char *path = xasprintf("%s/mlxconfig", directory),
                   *content = xasprintf("#!/bin/sh\n%s\n", script);
    assert_int_equal(file_replace(path, content, 0755, false), 0);
}

static void test_tool_misbehaves(UNUSED void **state)
{
    AUTO_SCRATCH *directory = scratch_new();
    assert_int_equal(setenv("PATH", directory, 1), 0);
    AUTO_FREE char *in_sbin = program_find("mstconfig");
    if (in_sbin)
        skip();
    assert_query(VENDOR_TOOL_TIMEOUT, -ENOPKG, "install mstflint");

    install_tool(directory, "exec /bin/sleep 600");
    assert_query(50 * USEC_PER_MSEC, -ETIMEDOUT, "mlxconfig did not finish within 50ms");
    install_tool(directory, "printf 'Seg\\033fault'");
    assert_query(VENDOR_TOOL_TIMEOUT, -EBADMSG, "cannot understand the output of mlxconfig: Seg\\x1bfault");
    install_tool(directory, "echo 'Configurations: Next Boot\n A 1\n-E- Device is busy'; exit 3");
    assert_query(VENDOR_TOOL_TIMEOUT, -EIO, "Device is busy");
    install_tool(directory,
                 "echo 'Configurations: Next Boot\n A 1\n-E- Failed to query some of the TLVs:'; exit 3");
    assert_query(VENDOR_TOOL_TIMEOUT, 0, "");
}

static char *read_calls(const char *directory)
{
    char *calls = NULL;
    assert_int_equal(attr_read(AT_FDCWD, &calls, "%s/calls", directory), 0);
    return calls;
}

static void use_stand_in(const char *directory)
{
    AUTO_FREE char *tool = realpath("tests/stand-ins/mst-tool", NULL);
    AUTO_FREE char *path = xasprintf("%s:/usr/bin:/bin", directory);
    tree_link(directory, tool, "mstconfig");
    tree_link(directory, tool, "mstfwreset");
    assert_int_equal(setenv("PATH", path, 1) || setenv("STAND_IN_STATE", directory, 1), 0);
}

static void test_query_by_name(UNUSED void **state)
{
    AUTO_SCRATCH *directory = scratch_new();
    AUTO_STRV names = strv_split("NUM_OF_VFS LANE[1]", " ");
    AUTO_FIRMWARE_TABLE known = {0}, mixed = {0};
    AUTO_FREE char *error = NULL;
    use_stand_in(directory);

    assert_int_equal(firmware_query(NOWHERE, &names, VENDOR_TOOL_TIMEOUT, &known, &error), 0);
    AUTO_FREE char *calls = read_calls(directory);
    assert_string_equal(calls, "mstconfig -d " NOWHERE " -e query NUM_OF_VFS LANE[1]");

    strv_add(&names, "NO_SUCH");
    assert_int_equal(firmware_query(NOWHERE, &names, VENDOR_TOOL_TIMEOUT, &mixed, &error), 0);
    assert_true(find(&mixed, "NUM_OF_VFS") && find(&mixed, "LANE[1]"));
    assert_null(firmware_table_find(&mixed, "NO_SUCH"));
}

static void test_reset_under_secure_boot(UNUSED void **state)
{
    AUTO_SCRATCH *directory = scratch_new();
    AUTO_FREE char *error = NULL;
    use_stand_in(directory);
    scratch_write(directory, "fault", "secure-boot\n");

    assert_int_equal(firmware_reset(NOWHERE, &error), 0);
    AUTO_FREE char *calls = read_calls(directory);
    assert_contains(calls, "--sync 1");
}

static void await(const char *directory, const char *name, bool present)
{
    for (int i = 0; path_exists(AT_FDCWD, "%s/%s", directory, name) != present; i++) {
        assert_true(i < 3000);
        usleep(10000);
    }
}

static void test_semaphore_is_released(UNUSED void **state)
{
    AUTO_SCRATCH *directory = scratch_new();
    use_stand_in(directory);
    scratch_write(directory, "fault", "hold\n");

    assert_query(USEC_PER_SEC, -ETIMEDOUT, "was stopped");
    assert_false(path_exists(AT_FDCWD, "%s/semaphore", directory));

    pid_t caller = fork();
    if (caller == 0) {
        FirmwareTable table = {0};
        char *error = NULL;
        _exit(firmware_query(NOWHERE, &(Strv){0}, VENDOR_TOOL_TIMEOUT, &table, &error) < 0);
    }
    assert_true(caller > 0);
    await(directory, "semaphore", true);
    assert_int_equal(kill(caller, SIGKILL), 0);
    assert_int_equal(waitpid(caller, NULL, 0), caller);
    await(directory, "semaphore", false);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_three_columns),
        cmocka_unit_test(test_fewer_columns),
        cmocka_unit_test(test_assignments),
        cmocka_unit_test(test_false_is_the_label_off),
        cmocka_unit_test(test_scope),
        cmocka_unit_test(test_port_suffix),
        cmocka_unit_test(test_whole_query),
        cmocka_unit_test(test_register_fields),
        cmocka_unit_test(test_real_tools_refuse),
        /* Last, since they change PATH. */
        cmocka_unit_test(test_query_by_name),
        cmocka_unit_test(test_reset_under_secure_boot),
        cmocka_unit_test(test_semaphore_is_released),
        cmocka_unit_test(test_tool_misbehaves),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
