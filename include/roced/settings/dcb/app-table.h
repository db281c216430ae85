/* A port's APP table. The port trusts DSCP while that has an entry for any. */
#pragma once

#include "roced/kernel/dcb.h"
#include "roced/settings/value.h"

#define ROCE_V2_PORT 4791

bool app_is_roce(const struct dcb_app *app);
bool app_is_dscp(const struct dcb_app *app);
bool app_table_trusts_dscp(const DcbState *dcb);
/* Of several entries for one DSCP the newest counts, unless that would hide a difference from want, which
 * may be NULL. */
Value app_table_dscp_map(const DcbState *dcb, const Value *want);
