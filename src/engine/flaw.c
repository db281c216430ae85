/* PFC that reads back as declared and does not work. The driver sets the mask first and the buffers
 * after, and dcbnl shows only the mask, so the error of the write is all there is to go by. */
#include "roced/engine/pass.h"
#include "roced/settings/dcb/dcb.h"

static uint32_t digest(const void *data, size_t size)
{
    uint32_t hash = 2166136261U;
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ ((const uint8_t *)data)[i]) * 16777619U;
    return hash;
}

void flaw_record(Pass *pass, Step *step, Flaw flaw)
{
    const struct dcbnl_buffer *buffers = &pass->target.dcb.buffer;
    Episode *episode = &step->history->episode;
    episode->flaw = flaw;
    episode->buffer_map_digest = digest(buffers->prio2buffer, sizeof(buffers->prio2buffer));
    episode->buffer_size_digest = digest(buffers->buffer_size, sizeof(buffers->buffer_size));

    AUTO_FREE char *shortage = buffers_explain_shortage(&pass->target, pass->target.dcb.pfc.pfc_en);
    string_take(&episode->failure, xasprintf("PFC is on, but can still drop packets: %s", shortage));
    pass->subject->memory_changed = true;
}

void flaw_review(Pass *pass, Step *step)
{
    const struct dcbnl_buffer *buffers = &pass->target.dcb.buffer;
    Episode *episode = &step->history->episode;
    bool remapped = episode->buffer_map_digest != digest(buffers->prio2buffer, sizeof(buffers->prio2buffer));
    bool resized = episode->buffer_size_digest != digest(buffers->buffer_size, sizeof(buffers->buffer_size));
    bool suffice = buffers_suffice(&pass->target);

    /* A new map makes the driver decide again which buffers are lossless; new sizes only redo the headroom.
     */
    if (suffice && (remapped || (resized && episode->flaw == FLAW_HEADROOM))) {
        history_clear_failure(step->history);
        pass->subject->memory_changed = true;
        return;
    }

    bool mendable = suffice && (resized || step->requested);
    step->setting->status = mendable ? STATUS_DRIFTED : STATUS_FAILED;
    step->setting->disruptive = true;
    setting_explain(step->setting, "%s", strempty(episode->failure));
}

/* The driver works out headroom right after its own flap, when it takes the link to be a slow one. */
void flaw_refresh_headroom(Pass *pass)
{
    Subject *subject = pass->subject;
    Step *mask = pass_find(pass, "pfc");
    bool manages_buffers = pass_find(pass, "buffers.size") || pass_find(pass, "buffers.prio-buffer");
    if (!mask || !manages_buffers || !pass->target.quirks->cable_length ||
        mask->setting->status != STATUS_OK || mask->setting->want.number == 0 ||
        mask->history->episode.flaw != FLAW_NONE) {
        subject->headroom_due = false;
        return;
    }
    if (mask->written) {
        subject->headroom_due = true;
        return;
    }
    if (!subject->headroom_due || !subject->port->link.carrier || subject->flapped_at > 0 || pass->hold)
        return;

    subject->headroom_due = false;
    int r = pfc_refresh_headroom(&pass->target);
    if (r == -ENOMEM) {
        flaw_record(pass, mask, FLAW_HEADROOM);
        flaw_review(pass, mask);
        return;
    }

    AUTO_FREE char *value = value_format(mask->setting->key, &mask->setting->want);
    engine_emit(
        pass->engine,
        &(Event){
            .kind = r < 0 ? EVENT_FAILED : EVENT_APPLIED,
            .cause = CAUSE_HOTPLUG,
            .port = subject_name(subject),
            .key = mask->setting->name,
            .old_value = value,
            .new_value = value,
            .source = mask->setting->source,
            .detail = r < 0 ? strerror(-r) : "repeated, so that the headroom fits the speed of the link",
        });
}
