/* PFC that reads back as declared and does not work. mlx5 sets the mask first and fits the buffers to it
 * afterwards, and dcbnl shows only the mask. It works out their headroom only during a PFC or buffer write,
 * from the MTU and the speed of that moment. So what came of the write is kept in a setting's memo. */
#include "roced/settings/dcb/dcb.h"

/* These are stored. */
enum {
    HEADROOM_UNNOTED,
    HEADROOM_NONE,   /* the mask was set, and then no room was found for its buffer */
    HEADROOM_SHORT,  /* the buffer is lossless, but too small for the link's real speed */
    HEADROOM_STALE,  /* it was worked out without a link, which the driver takes to be a slow one */
    HEADROOM_FITTED, /* it was worked out for the MTU and the speed in the memo */
};

enum {
    WORD_MAP_DIGEST, /* of the buffers, when they were found wanting */
    WORD_SIZE_DIGEST,
    WORD_MASK,       /* the PFC mask that the memo is about; 0 for any */
    WORD_UNBUFFERED, /* those of its priorities that are new; 0 for all */
};

/* What the words other than the mask mean in other states. */
enum {
    WORD_SHORT_OF = WORD_UNBUFFERED,       /* the size that was needed */
    WORD_FITTED_BUFFERS = WORD_MAP_DIGEST, /* 0 until they have been read back */
    WORD_FITTED_MTU = WORD_SIZE_DIGEST,
    WORD_FITTED_SPEED = WORD_UNBUFFERED,
};

/* 32-bit FNV-1a, as stored. */
static uint32_t digest(const void *data, size_t size)
{
    uint32_t hash = 2166136261U;
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ ((const uint8_t *)data)[i]) * 16777619U;
    return hash;
}

static Memo memo_of(const DcbState *dcb, uint32_t state, uint8_t unbuffered)
{
    return (Memo){
        .state = state,
        .words = {[WORD_MAP_DIGEST] = digest(dcb->buffer.prio2buffer, sizeof(dcb->buffer.prio2buffer)),
                  [WORD_SIZE_DIGEST] = digest(dcb->buffer.buffer_size, sizeof(dcb->buffer.buffer_size)),
                  [WORD_MASK] = dcb->pfc.pfc_en,
                  [WORD_UNBUFFERED] = unbuffered},
    };
}

static bool host_keeps_headroom(const Target *target)
{
    return target->quirks->cable_length && !switch_is_in_charge(target) &&
           (target_setting(target, "buffers.size") || target_setting(target, "buffers.prio-buffer"));
}

Setting *headroom_keeper(const Target *target)
{
    return target_setting(target, "pfc")
               ?: target_setting(target, "buffers.size")
               ?: target_setting(target, "buffers.prio-buffer");
}

static bool link_is_steady(const Target *target)
{
    return target->port->link.carrier && !target->retraining;
}

/* For a write that the driver has just taken. */
static Memo memo_of_present(Target *target, uint8_t pfc)
{
    if (pfc == 0 || !host_keeps_headroom(target))
        return (Memo){0};
    LinkLoad load = buffers_link_load(target);
    if (!link_is_steady(target))
        return (Memo){.state = HEADROOM_STALE, .words[WORD_MASK] = pfc};
    return (Memo){
        .state = HEADROOM_FITTED,
        .words = {[WORD_MASK] = pfc, [WORD_FITTED_MTU] = load.mtu, [WORD_FITTED_SPEED] = load.speed}};
}

uint8_t headroom_unbuffered(const Setting *mask)
{
    if (mask->memo.state != HEADROOM_NONE)
        return 0;
    return mask->memo.words[WORD_UNBUFFERED] ? mask->memo.words[WORD_UNBUFFERED] : mask->have.number;
}

bool headroom_needs_toggle(const Setting *mask)
{
    return mask->memo.state == HEADROOM_NONE || mask->memo.state == HEADROOM_SHORT;
}

void headroom_note_write(Target *target, uint8_t old_mask, uint8_t new_mask, int error)
{
    Setting *keeper = headroom_keeper(target);
    /* The write of a cable length mends no buffer. */
    if (!keeper || (headroom_needs_toggle(keeper) && !keeper->due))
        return;
    if (error >= 0) {
        /* A driver may ignore the write, so a shortage ends only when another mask is read. */
        uint32_t short_mask = headroom_needs_toggle(keeper) ? keeper->memo.words[WORD_MASK] : 0;
        if (short_mask != 0 && short_mask != new_mask)
            return;
        keeper->memo = memo_of_present(target, new_mask);
        if (new_mask != old_mask && keeper->memo.state == HEADROOM_FITTED)
            keeper->memo = (Memo){.state = HEADROOM_STALE, .words[WORD_MASK] = new_mask};
        return;
    }

    const DcbState *dcb = NULL;
    target_forget(target);
    if (error != -ENOMEM || new_mask == 0 || !keeper->due)
        return;
    /* Then the next reading has to tell. */
    keeper->memo.outcome_lost = target_dcb(target, &dcb) < 0 || !dcb->has_pfc;
    if (keeper->memo.outcome_lost || dcb->pfc.pfc_en != new_mask)
        return;
    keeper->memo = memo_of(dcb, new_mask == old_mask ? HEADROOM_SHORT : HEADROOM_NONE, new_mask & ~old_mask);
    if (new_mask == old_mask)
        keeper->memo.words[WORD_SHORT_OF] = buffers_minimum_size(target);
}

void headroom_note_buffers(Target *target)
{
    Setting *keeper = headroom_keeper(target);
    /* One that is stale may be from a flap that has yet to show. */
    if (!keeper || headroom_needs_toggle(keeper) || keeper->memo.state == HEADROOM_STALE)
        return;
    /* A mask that cannot be read may be on. */
    if (!target->dcb.has_pfc && !link_is_steady(target))
        keeper->memo = (Memo){.state = HEADROOM_STALE};
    else
        keeper->memo = memo_of_present(target, target->dcb.pfc.pfc_en);
}

static void ask_for_repeat(Setting *keeper, const char *reason)
{
    keeper->status = STATUS_DRIFTED;
    keeper->remedy = REMEDY_REPEAT;
    setting_explain(keeper, "repeating the write makes the headroom fit %s", reason);
}

static void review_stale(Target *target, Setting *keeper)
{
    if (link_is_steady(target))
        ask_for_repeat(keeper, "the speed of the link");
    else
        keeper->remedy = REMEDY_REPEAT_LATER;
}

static uint32_t digest_of_buffers(const DcbState *dcb)
{
    return (digest(dcb->buffer.prio2buffer, sizeof(dcb->buffer.prio2buffer)) ^
            digest(dcb->buffer.buffer_size, sizeof(dcb->buffer.buffer_size)) ^ dcb->pfc.delay) |
           1;
}

static void review_fitted(Target *target, Setting *keeper)
{
    uint32_t *words = keeper->memo.words, buffers = digest_of_buffers(&target->dcb);
    if (words[WORD_FITTED_BUFFERS] == 0)
        words[WORD_FITTED_BUFFERS] = buffers;

    LinkLoad load = buffers_link_load(target);
    if (words[WORD_FITTED_BUFFERS] != buffers) {
        /* Nothing tells whether the link was up when someone else wrote them. */
        keeper->memo = (Memo){.state = HEADROOM_STALE, .words[WORD_MASK] = words[WORD_MASK]};
        review_stale(target, keeper);
    } else if (!link_is_steady(target)) {
        return;
    } else if (load.mtu != words[WORD_FITTED_MTU]) {
        ask_for_repeat(keeper, "the MTU");
    } else if (load.speed != 0 && load.speed != words[WORD_FITTED_SPEED]) {
        ask_for_repeat(keeper, "the speed of the link");
    }
}

static void review_shortage(Target *target, Setting *keeper)
{
    const Memo then = keeper->memo, now = memo_of(&target->dcb, 0, 0);
    bool remapped = then.words[WORD_MAP_DIGEST] != now.words[WORD_MAP_DIGEST];
    bool resized = then.words[WORD_SIZE_DIGEST] != now.words[WORD_SIZE_DIGEST];
    bool suffice = buffers_suffice(target), only_short = then.state == HEADROOM_SHORT;
    /* The buffers could not be read then, so to differ from that is no sign of a write. */
    bool only_feared = then.words[WORD_SIZE_DIGEST] == memo_of(&(DcbState){0}, 0, 0).words[WORD_SIZE_DIGEST];

    /* A new map makes the driver decide again which buffers are lossless. New sizes only redo headroom. */
    if (suffice && !only_feared && (remapped || (resized && only_short))) {
        keeper->memo = memo_of_present(target, target->dcb.pfc.pfc_en);
        return;
    }
    /* There was no shortage, or the MTU or the speed has fallen again. */
    if (suffice && (only_feared || (only_short && link_is_steady(target) &&
                                    buffers_minimum_size(target) < then.words[WORD_SHORT_OF]))) {
        keeper->memo = (Memo){.state = HEADROOM_STALE, .words[WORD_MASK] = then.words[WORD_MASK]};
        review_stale(target, keeper);
        return;
    }
    AUTO_FREE char *shortage = buffers_explain_shortage(target, target->dcb.pfc.pfc_en);
    setting_explain(keeper, "PFC is on, but can still drop packets: %s", shortage);
    keeper->disruptive = keeper->key->on_path == PATH_PFC;
    keeper->status = suffice ? STATUS_DRIFTED : STATUS_FAILED;
    keeper->remedy = resized ? REMEDY_WRITE : REMEDY_ON_REQUEST;
}

/* A start on a port that is in sync writes nothing, so what is found is believed, unless it cannot be right.
 */
static Memo memo_of_stranger(Target *target, uint8_t pfc)
{
    Memo memo = memo_of_present(target, pfc);
    if (memo.state == HEADROOM_FITTED && !buffers_suffice(target))
        return (Memo){.state = HEADROOM_STALE, .words[WORD_MASK] = pfc};
    return memo;
}

void headroom_review(Target *target, Setting *setting)
{
    Memo *memo = &setting->memo;
    uint8_t pfc = target->dcb.pfc.pfc_en;
    if (setting != headroom_keeper(target)) {
        *memo = (Memo){0};
        return;
    }
    if (!target->dcb.has_pfc)
        return;

    bool still_short = headroom_needs_toggle(setting) && memo->words[WORD_MASK] == pfc;
    if (TAKE(memo->outcome_lost) && !still_short) {
        /* Without the buffers to go by, only the mask tells whether the write got anywhere. */
        bool short_of_room =
            setting->key->on_path == PATH_PFC && target->quirks->cable_length && pfc != 0 &&
            (target->dcb.has_buffer ? !buffers_suffice(target) : setting->status == STATUS_OK);
        *memo = memo_of(&target->dcb, short_of_room ? HEADROOM_NONE : HEADROOM_STALE, 0);
    }
    uint32_t about = memo->words[WORD_MASK];
    /* Someone else has changed the mask, during a flap. */
    if (pfc != 0 && about != 0 && about != pfc)
        *memo = (Memo){.state = HEADROOM_STALE, .words[WORD_MASK] = pfc};
    if (pfc == 0 || (!headroom_needs_toggle(setting) && !host_keeps_headroom(target)))
        *memo = (Memo){0};
    if (setting->status != STATUS_OK)
        return;

    if (headroom_needs_toggle(setting)) {
        review_shortage(target, setting);
        return;
    }
    if (memo->state == HEADROOM_UNNOTED && target->dcb.has_buffer)
        *memo = memo_of_stranger(target, pfc);
    if (memo->state == HEADROOM_STALE)
        review_stale(target, setting);
    else if (memo->state == HEADROOM_FITTED && target->dcb.has_buffer)
        review_fitted(target, setting);
}
