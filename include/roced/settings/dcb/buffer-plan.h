/* The arithmetic of mlx5's receive buffers. */
#pragma once

#include <linux/dcbnl.h>

#include "roced/base/macros.h"

/* The smallest lossless buffer: headroom for what is in flight after a pause, a frame and a cell. */
uint32_t buffer_minimum(uint32_t cable_metres, uint32_t speed_mbit, uint32_t mtu, uint32_t max_mtu);
/* Bit n: buffer n serves a priority that has PFC. */
uint8_t buffers_lossless(const struct dcbnl_buffer *buffers, uint8_t pfc);
/* Whether some cell size rounds every wanted size down to what was read. */
bool buffer_sizes_match(const uint64_t want[DCBX_MAX_BUFFERS], const uint64_t have[DCBX_MAX_BUFFERS]);
/* Sizes under which first the new PFC mask and then the new map are valid, and that fit the pool whenever
 * the old and the new sizes each do. Returns false if the present sizes will do. */
bool buffers_plan_interim(const struct dcbnl_buffer *now, const struct dcbnl_buffer *goal, uint8_t pfc_now,
                          uint8_t pfc_goal, uint32_t minimum, struct dcbnl_buffer *ret);
/* Whether these are buffers that firmware is known to lay out by itself for this PFC mask. No driver tells
 * who did, so any others have to be taken for the host's. */
bool buffers_are_firmwares(const uint64_t prio_buffer[IEEE_8021Q_MAX_PRIORITIES],
                           const uint64_t size[DCBX_MAX_BUFFERS], uint8_t pfc);
