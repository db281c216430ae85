#include "roced/settings/dcb/buffer-plan.h"

/* The cell size is not shown to user space. It is 128 or 144 bytes on the cards that are known. */
#define USUAL_CELL 128
#define LARGEST_CELL 1024
#define LARGEST_FRAME 9216
#define SLOWEST_MBIT 40000

uint32_t buffer_minimum(uint32_t cable_metres, uint32_t speed_mbit, uint32_t mtu, uint32_t max_mtu)
{
    uint64_t headroom = (301 + 216 * (uint64_t)cable_metres / 100) * MAX(speed_mbit, SLOWEST_MBIT) / 1000 +
                        272 * (uint64_t)mtu / 100;
    return (uint32_t)(headroom + MAX(max_mtu, LARGEST_FRAME) + USUAL_CELL);
}

uint8_t buffers_lossless(const struct dcbnl_buffer *buffers, uint8_t pfc)
{
    unsigned lossless = 0;
    for (unsigned priority = 0; priority < IEEE_8021Q_MAX_PRIORITIES; priority++)
        if (pfc & (1U << priority))
            lossless |= 1U << (buffers->prio2buffer[priority] % DCBX_MAX_BUFFERS);
    return (uint8_t)lossless;
}

bool buffer_sizes_match(const uint64_t want[DCBX_MAX_BUFFERS], const uint64_t have[DCBX_MAX_BUFFERS])
{
    for (uint64_t cell = 1; cell <= LARGEST_CELL; cell++) {
        int i = 0;
        while (i < DCBX_MAX_BUFFERS && have[i] == want[i] / cell * cell)
            i++;
        if (i == DCBX_MAX_BUFFERS)
            return true;
    }
    return false;
}

static uint64_t total(const struct dcbnl_buffer *buffers)
{
    uint64_t sum = 0;
    for (int i = 0; i < DCBX_MAX_BUFFERS; i++)
        sum += buffers->buffer_size[i];
    return sum;
}

static void shrink(struct dcbnl_buffer *buffers, const uint32_t floors[DCBX_MAX_BUFFERS], uint64_t budget)
{
    for (int i = 0; i < DCBX_MAX_BUFFERS && total(buffers) > budget; i++)
        if (buffers->buffer_size[i] > floors[i])
            buffers->buffer_size[i] -=
                (uint32_t)MIN(buffers->buffer_size[i] - floors[i], total(buffers) - budget);
}

bool buffers_plan_interim(const struct dcbnl_buffer *now, const struct dcbnl_buffer *goal, uint8_t pfc_now,
                          uint8_t pfc_goal, uint32_t minimum, struct dcbnl_buffer *ret)
{
    /* One cell on top of the minimum, and one that rounding may take off. */
    uint32_t safe = minimum + 2 * LARGEST_CELL;
    unsigned already = buffers_lossless(now, pfc_now), finally = buffers_lossless(goal, pfc_goal);
    unsigned lossless = already | finally | buffers_lossless(now, pfc_goal);
    unsigned in_use = buffers_lossless(now, UINT8_MAX) | buffers_lossless(goal, UINT8_MAX);
    uint32_t gentle[DCBX_MAX_BUFFERS], hard[DCBX_MAX_BUFFERS];
    bool grew = false;

    *ret = *now;
    for (int i = 0; i < DCBX_MAX_BUFFERS; i++) {
        unsigned bit = 1U << i;
        if (lossless & bit)
            hard[i] = finally & bit ? MIN(safe, goal->buffer_size[i]) : safe;
        else
            hard[i] = in_use & bit ? LARGEST_FRAME + LARGEST_CELL : 0;
        gentle[i] = MAX(hard[i], goal->buffer_size[i]);

        bool too_small =
            now->buffer_size[i] < (already & bit ? minimum : MIN(hard[i], minimum + LARGEST_CELL));
        if (lossless & bit && too_small) {
            ret->buffer_size[i] = hard[i];
            grew = true;
        }
    }

    /* The pool's size says nothing of the shared part's needs, so stay within a sum that is known to fit. */
    uint64_t budget = MAX(total(now), total(goal));
    shrink(ret, gentle, budget);
    shrink(ret, hard, budget);
    return grew;
}

bool buffers_are_firmwares(const uint64_t prio_buffer[IEEE_8021Q_MAX_PRIORITIES],
                           const uint64_t size[DCBX_MAX_BUFFERS], uint8_t pfc)
{
    /* Buffer 0 is the lossy one. Under global pause some firmware puts every priority in buffer 1. */
    static const struct {
        bool pfc;
        uint64_t size[DCBX_MAX_BUFFERS];
    } layouts[] = {
        {false, {262016}},    {true, {130944, 130944}}, {false, {20016}},
        {false, {0, 156096}}, {true, {20016, 156096}},  {true, {0, 156096}},
    };

    uint8_t in_second = pfc == 0 && size[0] == 0 ? UINT8_MAX : pfc;
    for (unsigned priority = 0; priority < IEEE_8021Q_MAX_PRIORITIES; priority++)
        if (prio_buffer[priority] != (in_second >> priority & 1U))
            return false;
    for (size_t i = 0; i < ELEMENTSOF(layouts); i++)
        if (layouts[i].pfc == (pfc != 0) && memcmp(layouts[i].size, size, sizeof(layouts[i].size)) == 0)
            return size[0] > 0 || in_second == UINT8_MAX;
    return false;
}
