#include "roced/settings/dcb/buffer-plan.h"
#include "support/test.h"

#define POOL 524160

static void the_minimum_follows_the_driver(UNUSED void **state)
{
    assert_int_equal(buffer_minimum(7, 100000, 1500, 9216), 45024);
    assert_int_equal(buffer_minimum(7, 400000, 9000, 9216), 160224);
    assert_int_equal(buffer_minimum(7, 0, 1500, 0), buffer_minimum(7, 40000, 1500, 9216));
}

static void any_cell_size_is_no_drift(UNUSED void **state)
{
    const uint64_t want[8] = {30000, 230000, 1};
    for (uint64_t cell = 1; cell <= 1024; cell++) {
        const uint64_t have[8] = {want[0] / cell * cell, want[1] / cell * cell, want[2] / cell * cell};
        assert_true(buffer_sizes_match(want, have));
    }
    assert_false(buffer_sizes_match(want, (const uint64_t[8]){30080, 229888}));
    assert_false(buffer_sizes_match(want, (const uint64_t[8]){29952, 229760}));
    assert_false(buffer_sizes_match(want, (const uint64_t[8]){0}));
}

static bool is_valid(const struct dcbnl_buffer *map, const struct dcbnl_buffer *sizes, uint8_t pfc,
                     uint32_t minimum)
{
    uint64_t sum = 0;
    for (int i = 0; i < DCBX_MAX_BUFFERS; i++) {
        sum += sizes->buffer_size[i];
        if (buffers_lossless(map, pfc) & (1U << i) && sizes->buffer_size[i] < minimum)
            return false;
    }
    return sum <= POOL;
}

/* Three buffers in use, which fill most of the pool. */
static struct dcbnl_buffer random_buffers(unsigned short seed[3], uint8_t pfc, uint32_t minimum)
{
    for (;;) {
        struct dcbnl_buffer buffers = {0};
        int first = (int)(nrand48(seed) % 3);
        for (int i = 0; i < 8; i++)
            buffers.prio2buffer[i] = (uint8_t)(first + nrand48(seed) % 3);
        for (int i = first; i < first + 3; i++)
            buffers.buffer_size[i] = 12000 + (uint32_t)(nrand48(seed) % (POOL / 2));
        uint32_t sum =
            buffers.buffer_size[first] + buffers.buffer_size[first + 1] + buffers.buffer_size[first + 2];
        if (sum > POOL * 3 / 4 && is_valid(&buffers, &buffers, pfc, minimum))
            return buffers;
    }
}

/* As a mask; now and then none. */
static uint8_t random_priority(unsigned short seed[3])
{
    return (uint8_t)(1U << nrand48(seed) % 9);
}

static void every_step_to_the_goal_is_valid(UNUSED void **state)
{
    unsigned short seed[3] = {1, 2, 3};
    uint32_t minimum = buffer_minimum(7, 100000, 1500, 9216);
    unsigned planned = 0;

    for (int i = 0; i < 2000; i++) {
        uint8_t pfc_now = random_priority(seed), pfc_goal = random_priority(seed);
        pfc_goal |= random_priority(seed);
        struct dcbnl_buffer now = random_buffers(seed, pfc_now, minimum),
                            goal = random_buffers(seed, pfc_goal, minimum), interim;
        if (buffers_plan_interim(&now, &goal, pfc_now, pfc_goal, minimum, &interim))
            planned++;
        else
            interim = now;

        assert_true(is_valid(&now, &interim, pfc_now, minimum));
        assert_true(is_valid(&now, &interim, pfc_goal, minimum));
        assert_true(is_valid(&goal, &interim, pfc_goal, minimum));
    }
    assert_in_range(planned, 200, 1800);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_minimum_follows_the_driver),
        cmocka_unit_test(any_cell_size_is_no_drift),
        cmocka_unit_test(every_step_to_the_goal_is_valid),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
