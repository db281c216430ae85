/* How each driver takes a write. What firmware does is guessed as tests/lab/driver guesses it. */
#include "world/world.h"

#define BUFFER_POOL 524160
#define FACTORY_BUFFER 262016
#define CELL 128
#define HOST_IEEE (DCB_CAP_DCBX_HOST | DCB_CAP_DCBX_VER_IEEE)

const char *const driver_names[DRIVER_COUNT] = {"mlx5_core", "bnxt_en", "ice", "ionic"};

/* One write, and whether it has cost the port its traffic. */
typedef struct Write {
    Nic *nic;
    Held *held;
    bool interrupted;
} Write;

static void flap(Write *write)
{
    write->interrupted = true;
    nic_flap(write->nic);
}

bool nic_has_dcb(const Nic *nic)
{
    return !nic->pf && nic->driver != DRIVER_IONIC;
}

/* The buffers or traffic classes that these priorities use, as a mask. */
static uint8_t used_by(const uint8_t map[8], uint8_t priorities)
{
    unsigned used = 0;
    for (unsigned priority = 0; priority < 8; priority++)
        if (priorities & BIT(priority))
            used |= BIT(map[priority]);
    return used;
}

static bool has_entries(const Held *held)
{
    static const uint8_t none[DSCP_COUNT];
    return memcmp(held->listed, none, sizeof(none)) != 0;
}

/* mlx5 */

static void size_buffers_as_firmware(Held *held)
{
    held->buffers = (struct dcbnl_buffer){.total_size = BUFFER_POOL};
    held->buffers.buffer_size[0] = FACTORY_BUFFER / (held->pfc ? 2 : 1) / CELL * CELL;
    held->buffers.buffer_size[1] = held->pfc ? held->buffers.buffer_size[0] : 0;
    held->lossless_buffers = held->pfc ? BIT(1) : 0;
    for (unsigned priority = 0; priority < 8; priority++)
        held->buffers.prio2buffer[priority] = held->pfc >> priority & 1;
}

/* At 100 Gbit/s over 7 metres. A link that is down counts as 40. */
uint32_t nic_buffer_minimum(uint32_t mtu, bool at_full_speed)
{
    return 316 * (at_full_speed ? 100 : 40) + 272 * mtu / 100 + LARGEST_MTU + CELL;
}

static uint32_t present_minimum(const Write *write)
{
    return nic_buffer_minimum(write->held->mtu, write->nic->link.carrier && !write->interrupted);
}

static int check_headroom(const Write *write, uint8_t lossless, const uint32_t sizes[8])
{
    uint32_t minimum = present_minimum(write);
    for (unsigned buffer = 0; buffer < 8; buffer++)
        if (lossless & BIT(buffer) && sizes[buffer] < minimum)
            return -ENOMEM;
    return 0;
}

static int mlx5_set_pfc(Write *write, uint8_t pfc)
{
    Held *held = write->held;
    uint8_t lossless = held->lossless_buffers;
    if (pfc != held->pfc) {
        held->pfc = pfc;
        held->pause = false;
        flap(write);
        lossless = used_by(held->buffers.prio2buffer, pfc);
        if (!held->host_owns_buffers)
            size_buffers_as_firmware(held);
    }
    if (!held->host_owns_buffers)
        return 0;

    /* The mask stays. A retry sees no change, passes, and leaves the buffer lossy. */
    int r = check_headroom(write, lossless, held->buffers.buffer_size);
    if (r < 0)
        return r;
    held->lossless_buffers = lossless;
    held->fitted_minimum = present_minimum(write);
    return 0;
}

static int check_sizes(const Write *write, uint8_t lossless, const uint32_t sizes[8])
{
    uint64_t sum = 0;
    for (unsigned buffer = 0; buffer < 8; buffer++) {
        if (lossless & BIT(buffer) && sizes[buffer] == 0)
            return -EINVAL;
        sum += sizes[buffer];
    }
    return sum >= BUFFER_POOL ? -EINVAL : check_headroom(write, lossless, sizes);
}

static int mlx5_set_buffers(Write *write, const struct dcbnl_buffer *wanted)
{
    Held *held = write->held;
    bool remap = memcmp(wanted->prio2buffer, held->buffers.prio2buffer, sizeof(wanted->prio2buffer)) != 0;
    bool resize = memcmp(wanted->buffer_size, held->buffers.buffer_size, sizeof(wanted->buffer_size)) != 0;
    if (!remap && !resize)
        return 0;
    held->host_owns_buffers |= machine.ofed;

    /* A new map is checked against the old sizes. */
    uint8_t lossless =
        remap ? used_by(wanted->prio2buffer, held->pause ? UINT8_MAX : held->pfc) : held->lossless_buffers;
    int r = remap ? check_headroom(write, lossless, held->buffers.buffer_size) : 0;
    if (r >= 0 && resize)
        r = check_sizes(write, lossless, wanted->buffer_size);
    if (r < 0)
        return r;

    held->host_owns_buffers = true;
    held->fitted_minimum = present_minimum(write);
    held->lossless_buffers = lossless;
    for (unsigned i = 0; i < 8; i++) {
        held->buffers.prio2buffer[i] = wanted->prio2buffer[i];
        held->buffers.buffer_size[i] = wanted->buffer_size[i] / CELL * CELL;
    }
    return 0;
}

static void mlx5_set_trust(Write *write, bool dscp)
{
    write->interrupted |= machine.ofed && write->held->trusts_dscp != dscp;
    write->held->trusts_dscp = dscp;
}

static int mlx5_set_app(Write *write, const struct dcb_app *app, bool add)
{
    Held *held = write->held;
    if (!add && held->listed[app->protocol] != BIT(app->priority))
        return -ENOENT;
    if (add && !has_entries(held))
        mlx5_set_trust(write, true);
    held->listed[app->protocol] = add ? BIT(app->priority) : 0;
    held->priority[app->protocol] = add ? app->priority : 0;
    if (!has_entries(held))
        mlx5_set_trust(write, false);
    return 0;
}

/* bnxt_en and ice */

static int store_app(Held *held, const struct dcb_app *app, bool add)
{
    if (add == !!(held->listed[app->protocol] & BIT(app->priority)))
        return add ? -EEXIST : -ENOENT;
    held->listed[app->protocol] ^= BIT(app->priority);
    held->priority[app->protocol] = add ? app->priority : 0;
    held->trusts_dscp = has_entries(held);
    return 0;
}

static int bnxt_set_ets(Write *write, const struct ieee_ets *ets)
{
    Held *held = write->held;
    if (__builtin_clz(used_by(ets->prio_tc, UINT8_MAX)) !=
        __builtin_clz(used_by(held->ets.prio_tc, UINT8_MAX)))
        flap(write);
    held->ets = *ets;
    held->ets_written = true;
    return 0;
}

static int bnxt_set_pfc(Write *write, uint8_t pfc)
{
    Held *held = write->held;
    uint8_t lossless = used_by(held->ets.prio_tc, pfc);
    if (!held->ets_written || __builtin_popcount(lossless) > 2)
        return -EINVAL;
    if (lossless & ~used_by(held->ets.prio_tc, held->pfc))
        flap(write);
    held->pfc = pfc;
    return 0;
}

static int ice_set_app(Write *write, const struct dcb_app *app, bool add)
{
    Held *held = write->held;
    if (add && held->listed[app->protocol] & ~BIT(app->priority))
        return -EINVAL;
    int r = store_app(held, app, add);
    if (r < 0)
        return r;
    if (!held->trusts_dscp)
        held->pfc = 0;
    flap(write);
    /* "The hardware has changed", which stops the message as an error would. */
    return add ? 0 : 2;
}

/* All drivers */

static int set_apps(Write *write, const Apps *apps)
{
    int r = 0;
    for (const struct dcb_app *app = apps->entries; r == 0 && app < apps->entries + apps->count; app++)
        if (app->selector != IEEE_8021QAZ_APP_SEL_DSCP || app->protocol >= DSCP_COUNT || app->priority > 7)
            r = -EINVAL;
        else if (write->nic->driver == DRIVER_MLX5)
            r = mlx5_set_app(write, app, apps->add);
        else if (write->nic->driver == DRIVER_ICE)
            r = ice_set_app(write, app, apps->add);
        else
            r = store_app(write->held, app, apps->add);
    return r;
}

static int set_pfc(Write *write, uint8_t pfc)
{
    if (write->nic->driver == DRIVER_MLX5)
        return mlx5_set_pfc(write, pfc);
    if (write->nic->driver == DRIVER_BNXT)
        return bnxt_set_pfc(write, pfc);
    if (pfc != write->held->pfc)
        flap(write);
    write->held->pfc = pfc;
    return 0;
}

static int set_dcbx(const Write *write, uint8_t mode)
{
    bool is_mlx5 = write->nic->driver == DRIVER_MLX5;
    if (mode & DCB_CAP_DCBX_LLD_MANAGED || (!(mode & DCB_CAP_DCBX_HOST) && (mode || !is_mlx5)))
        return -EINVAL;
    write->held->dcbx = mode ? mode : write->held->dcbx & ~DCB_CAP_DCBX_HOST;
    return 0;
}

static int set_dcb(Write *write, Part part, const void *data)
{
    if (write->nic->driver == DRIVER_ICE && write->nic->link.master)
        return -EINVAL;

    switch (part) {
    case PART_DCBX:
        return set_dcbx(write, *(const uint8_t *)data);
    case PART_APP:
        return set_apps(write, data);
    case PART_PFC:
        return set_pfc(write, *(const uint8_t *)data);
    case PART_BUFFER:
        return mlx5_set_buffers(write, data);
    default:
        if (write->nic->driver == DRIVER_BNXT)
            return bnxt_set_ets(write, data);
        write->held->ets = *(const struct ieee_ets *)data;
        return 0;
    }
}

static int set_number(Write *write, Part part, uint32_t number)
{
    Held *held = write->held;
    if (part == PART_PAUSE && write->nic->driver == DRIVER_ICE && held->pfc)
        return -EOPNOTSUPP;

    uint32_t *slot = nic_number(held, part);
    bool changed = *slot != number;
    *slot = number;
    if (part == PART_PAUSE)
        fake_announce_pause(write->nic);
    if (part == PART_PAUSE && changed && write->nic->driver != DRIVER_MLX5)
        flap(write);
    if (part == PART_MTU && changed) {
        write->interrupted = true;
        fake_announce_link(&write->nic->link, false);
    }
    fake_file_modified(sysfs_file_of(write->nic, part));
    return 0;
}

uint32_t *nic_number(const Held *held, Part part)
{
    return (uint32_t *)&held->numbers[part - PART_PAUSE];
}

int nic_set(Nic *nic, Part part, const void *data, bool *ret_interrupted)
{
    Write write = {nic, &nic->held};
    int r =
        part < PART_PAUSE ? set_dcb(&write, part, data) : set_number(&write, part, *(const uint32_t *)data);
    *ret_interrupted = write.interrupted;
    return r;
}

bool nic_fail(Nic *nic, Part part, int error)
{
    /* The driver refuses a bad entry itself. When firmware refuses one, it falls back on pcp. */
    Write write = {nic, &nic->held};
    if (part == PART_APP && nic->driver == DRIVER_MLX5 && error != -EINVAL && error != IGNORE_WRITE)
        mlx5_set_trust(&write, false);
    return write.interrupted;
}

void nic_reset_firmware(Nic *nic)
{
    Held *held = &nic->held;
    *held = (Held){.dcbx = HOST_IEEE};
    held->pause = !nic->pf;
    held->ecn_np = true;
    held->ecn_rp = UINT8_MAX;
    held->cnp_dscp = 48;
    held->cnp_priority = 6;
    held->read_request = 512;
    if (nic->driver != DRIVER_MLX5)
        return;

    held->dcbx = DCB_CAP_DCBX_VER_CEE | DCB_CAP_DCBX_VER_IEEE;
    size_buffers_as_firmware(held);
    for (unsigned dscp = 0; dscp < DSCP_COUNT; dscp++)
        held->priority[dscp] = dscp / 8;
}

/* Only mlx5 takes the state from its firmware. */
void nic_probe(Nic *nic)
{
    Held *held = &nic->held;
    if (nic->driver != DRIVER_MLX5)
        nic_reset_firmware(nic);
    held->mtu = DEFAULT_MTU;
    held->forced_tos = NOT_FORCED;
    held->tos = 0;
    held->roce_version = 2;
    held->host_owns_buffers &= !machine.ofed;
    for (unsigned dscp = 0; dscp < DSCP_COUNT; dscp++)
        held->listed[dscp] = held->trusts_dscp ? BIT(held->priority[dscp]) : 0;
}
