/* PFC that reads back as declared and does not work. mlx5 sets the mask first and fits the buffers to it
 * afterwards, and dcbnl shows only the mask. So what came of the write is kept in the setting's memo. */
#include "roced/settings/dcb/dcb.h"

/* These are stored. */
enum {
    HEADROOM_FINE,
    HEADROOM_NONE,  /* the mask was set, and then no room was found for its buffer */
    HEADROOM_SHORT, /* the buffer is lossless, but too small for the link's real speed */
    HEADROOM_STALE, /* it was worked out during the flap, when the driver takes the link to be a slow one */
};

enum {
    WORD_MAP_DIGEST, /* of the buffers, when they were found wanting */
    WORD_SIZE_DIGEST,
    WORD_MASK,       /* the PFC mask that the memo is about; 0 for any */
    WORD_UNBUFFERED, /* those of its priorities that are new; 0 for all */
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
    return target->quirks->cable_length &&
           (target_setting(target, "buffers.size") || target_setting(target, "buffers.prio-buffer"));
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

void headroom_note_write(Target *target, Setting *mask, uint8_t old_mask, int error)
{
    uint8_t new_mask = (uint8_t)mask->want.number;
    if (error >= 0) {
        bool stale = new_mask != old_mask && new_mask != 0 && host_keeps_headroom(target);
        mask->memo = stale ? (Memo){.state = HEADROOM_STALE, .words[WORD_MASK] = new_mask} : (Memo){0};
        return;
    }

    const DcbState *dcb = NULL;
    target_forget(target);
    if (error != -ENOMEM || new_mask == 0 || target_dcb(target, &dcb) < 0 || dcb->pfc.pfc_en != new_mask)
        return;
    mask->memo = memo_of(dcb, new_mask == old_mask ? HEADROOM_SHORT : HEADROOM_NONE, new_mask & ~old_mask);
}

static void review_stale(Target *target, Setting *mask)
{
    if (!host_keeps_headroom(target)) {
        mask->memo = (Memo){0};
    } else if (!target->port->link.carrier || target->retraining) {
        mask->remedy = REMEDY_REPEAT_LATER;
    } else {
        mask->status = STATUS_DRIFTED;
        mask->remedy = REMEDY_REPEAT;
        setting_explain(mask, "repeating the write makes the headroom fit the speed of the link");
    }
}

static void review_shortage(Target *target, Setting *mask)
{
    const Memo then = mask->memo, now = memo_of(&target->dcb, 0, 0);
    bool remapped = then.words[WORD_MAP_DIGEST] != now.words[WORD_MAP_DIGEST];
    bool resized = then.words[WORD_SIZE_DIGEST] != now.words[WORD_SIZE_DIGEST];
    bool suffice = buffers_suffice(target);

    /* A new map makes the driver decide again which buffers are lossless. New sizes only redo headroom. */
    if (suffice && (remapped || (resized && then.state == HEADROOM_SHORT))) {
        mask->memo = (Memo){0};
        return;
    }

    AUTO_FREE char *shortage = buffers_explain_shortage(target, target->dcb.pfc.pfc_en);
    setting_explain(mask, "PFC is on, but can still drop packets: %s", shortage);
    mask->disruptive = true;
    mask->status = suffice ? STATUS_DRIFTED : STATUS_FAILED;
    mask->remedy = resized ? REMEDY_WRITE : REMEDY_ON_REQUEST;
}

void headroom_review(Target *target, Setting *mask)
{
    bool still_short = headroom_needs_toggle(mask) && mask->memo.words[WORD_MASK] == mask->have.number;
    if (TAKE(mask->memo.outcome_lost) && !still_short) {
        bool short_of_room =
            target->quirks->cable_length && mask->have.number != 0 && !buffers_suffice(target);
        mask->memo = memo_of(&target->dcb, short_of_room ? HEADROOM_NONE : HEADROOM_STALE, 0);
    }

    uint32_t about = mask->memo.words[WORD_MASK];
    if (mask->have.number == 0 || (about != 0 && about != mask->have.number))
        mask->memo = (Memo){0};
    if (mask->status != STATUS_OK || mask->memo.state == HEADROOM_FINE)
        return;

    if (mask->memo.state == HEADROOM_STALE)
        review_stale(target, mask);
    else
        review_shortage(target, mask);
}
