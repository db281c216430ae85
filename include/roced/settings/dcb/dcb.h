/* What the groups behind dcbnl share. */
#pragma once

#include "roced/settings/group.h"

extern const Group group_dcbx, group_trust, group_roce_app, group_ets, group_max_rate, group_pfc,
    group_buffers;

/* For Group.lacks: only an Ethernet PF controls its port. */
const char *lacks_port_control(const Port *port, const Key *key);
/* For Group.read_only. */
const char *dcb_read_only(Target *target, const Setting *setting);
/* For Group.side_effect. */
const char *dcb_side_effect(Target *target, const Setting *setting);
/* target_dcb() for Group.read, where more than the DCBX mode is needed. */
int dcb_read(Target *target, Setting *setting, const DcbState **ret);
/* Explains that the driver left a part out of its reply, and returns the error for it. */
int dcb_part_missing(Setting *setting);

/* Whether the configuration leaves PFC, ETS and buffers to the switch. */
bool switch_is_in_charge(const Target *target);

/* The setting whose memo holds what is known of the headroom: pfc, or else one of the buffers'; or NULL. */
Setting *headroom_keeper(const Target *target);
/* After a PFC write, with its error; and after a buffer write that worked. */
void headroom_note_write(Target *target, uint8_t old_mask, uint8_t new_mask, int error);
void headroom_note_buffers(Target *target);
/* For Group.review. */
void headroom_review(Target *target, Setting *setting);
/* Whether only switching PFC off and on again would fix it. */
bool headroom_needs_toggle(const Setting *mask);
/* The priorities that have PFC and no lossless buffer. */
uint8_t headroom_unbuffered(const Setting *mask);

/* What headroom depends on, beside the cable. */
typedef struct LinkLoad {
    uint32_t speed; /* Mbit/s; 0 if it is not known */
    uint32_t mtu;
} LinkLoad;

LinkLoad buffers_link_load(Target *target);
/* Of a lossless buffer. 0 for a driver whose formula is not known. */
uint32_t buffers_minimum_size(Target *target);
/* Whether the present buffers are large enough for the present PFC mask. */
bool buffers_suffice(Target *target);
/* Before a PFC or buffer map change: grows the buffers that it will make lossless, if sizes are managed. */
int buffers_make_room(Target *target, uint8_t pfc);
/* Explains an ENOMEM: names a buffer that would be too small with this PFC mask, and the size it needs. */
NEVER_NULL char *buffers_explain_shortage(Target *target, uint8_t pfc);
