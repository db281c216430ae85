/* What a card or its vendor's tools say: VPD, ethtool's firmware line, mstconfig's and mstreg's tables. */
#include "fuzz.h"
#include "roced/device/accel.h"
#include "roced/device/adapter.h"
#include "roced/device/firmware.h"
#include "roced/kernel/vpd.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Vpd vpd;
    if (vpd_parse(data, size, &vpd) >= 0)
        REQUIRE(memchr(vpd.name, 0, sizeof(vpd.name)) && memchr(vpd.serial, 0, sizeof(vpd.serial)));

    AUTO_FREE char *text = xstrndup((const char *)data, size);
    Board board;
    board_parse_ethtool(text, &board);

    AUTO_ACCEL_FIELDS fields = {0};
    (void)accel_parse(text, &fields);
    VEC_FOREACH(field, &fields)
        REQUIRE(accel_find(&fields, field->name));

    AUTO_FIRMWARE_TABLE table = {0};
    (void)firmware_table_parse(text, &table);
    VEC_FOREACH(parameter, &table.parameters) {
        REQUIRE(firmware_table_find(&table, parameter->name));
        free(firmware_value_format(&parameter->current, "1"));
        (void)firmware_compare(parameter, "true");
    }
    return 0;
}
