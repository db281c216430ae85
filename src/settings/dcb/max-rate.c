/* Rate limits of the traffic classes, in kbit/s. */
#include "roced/kernel/module.h"
#include "roced/settings/dcb/dcb.h"

/* mlx5 firmware keeps an 8-bit count of one of these. */
#define FINE UINT64_C(100000)
#define COARSE UINT64_C(1000000)
#define COUNT_MAX 255
/* These use a 16-bit count where firmware has it, and refuse what does not fit. Older ones may wrap it. */
#define WIDE_COUNT_KERNELS ">=7.0"

static bool wraps(const Target *target, uint64_t rate)
{
    if (target->quirks->rate_rounding != RATE_MLX5)
        return false;
    if (!target->port->ofed)
        return rate > COUNT_MAX * COARSE && !kernel_satisfies(HOST_ROOT, WIDE_COUNT_KERNELS);
    /* OFED picks the fine unit up to 26 Gbit/s, though the count overflows from 25.6. */
    return rate > COUNT_MAX * COARSE || (rate / FINE > COUNT_MAX && rate < 26 * COARSE);
}

static bool rate_matches(const Target *target, uint64_t want, uint64_t have)
{
    if (want == have)
        return true;
    if (want == 0 || wraps(target, want))
        return false;

    switch (target->quirks->rate_rounding) {
    case RATE_MLX5:
        return have == MAX(want / FINE, 1) * FINE ||
               (want > COUNT_MAX * FINE && have == want / COARSE * COARSE);
    case RATE_UP:
        return have == (want + FINE - 1) / FINE * FINE;
    default:
        return false;
    }
}

static const char *lacks_max_rate(const Port *port, const Key *key)
{
    return lacks_port_control(port, key)
               ?: quirks_for(port)->max_rate ? NULL
                                             : "this driver has no rate limits";
}

static int read_max_rate(Target *target, Setting *setting, Value *ret)
{
    const DcbState *dcb = NULL;
    int r = dcb_read(target, setting, &dcb);
    if (r < 0)
        return r;
    if (!dcb->has_maxrate)
        return dcb_part_missing(setting);

    for (int tc = 0; tc < PRIORITIES; tc++)
        ret->each[tc] = dcb->maxrate.tc_maxrate[tc];
    return 0;
}

static bool explain_wrap(const Target *target, Setting *setting)
{
    for (int tc = 0; tc < PRIORITIES; tc++)
        if (wraps(target, setting->want.each[tc])) {
            setting_explain(setting,
                            "the rate of traffic class %d does not fit the device, and could wrap to a lower "
                            "one: use up to "
                            "25.5Gbit, or 26Gbit to 255Gbit",
                            tc);
            return true;
        }
    return false;
}

static bool max_rate_matches(Target *target, Setting *setting)
{
    for (int tc = 0; tc < PRIORITIES; tc++)
        if (!rate_matches(target, setting->want.each[tc], setting->have.each[tc])) {
            explain_wrap(target, setting);
            return false;
        }
    return true;
}

static int write_max_rate(Target *target, Setting *setting)
{
    if (explain_wrap(target, setting))
        return -ERANGE;

    struct ieee_maxrate rates;
    for (int tc = 0; tc < PRIORITIES; tc++)
        rates.tc_maxrate[tc] = setting->want.each[tc];
    return target_set_dcb(target, DCB_ATTR_IEEE_MAXRATE, &rates, sizeof(rates));
}

static const Key keys[] = {
    {.name = "ets.max-rate",
     .type = TYPE_EIGHT,
     .unit = UNIT_KBIT,
     .max = 3200 * COARSE,
     .factory = "[0, 0, 0, 0, 0, 0, 0, 0]",
     .help = "The rate limit of each traffic class; 0 is none"},
    {0},
};

/* DCBX does not carry rate limits, so they stay the host's. */
const Group group_max_rate = {
    .keys = keys,
    .scope = SCOPE_NETDEV,
    .way = WAY_DCB,
    .lacks = lacks_max_rate,
    .read = read_max_rate,
    .matches = max_rate_matches,
    .write_one = write_max_rate,
};
