// SPDX-License-Identifier: GPL-2.0
/* The configuration space of a card's functions, with SR-IOV. */
#include "testnic.h"

#define FIRST_VF 8 /* as an offset from the card's function 0 */
#define CARD_GEN 4
#define CARD_WIDTH 16
#define SRIOV LAB_CAP_EXTENDED

static struct tn_function *find_function(struct lab_slot *slot, int offset)
{
    struct tn_card *card = container_of(slot, struct tn_card, slot);
    struct tn_function *pf;

    if (offset < FIRST_VF)
        return offset < 2 ? card->functions[offset] : NULL;

    offset -= FIRST_VF;
    pf = offset < 2 * TN_MAX_VFS ? card->functions[offset / TN_MAX_VFS] : NULL;
    if (!pf || !pf->vfs || !(pf->config[SRIOV + PCI_SRIOV_CTRL] & PCI_SRIOV_CTRL_VFE))
        return NULL;
    return pf->vfs[offset % TN_MAX_VFS];
}

struct tn_function *tn_bus_function(const struct pci_dev *pdev)
{
    int offset;
    struct lab_slot *slot = lab_slot_of(pdev, &offset);

    return slot ? find_function(slot, offset) : NULL;
}

u8 *card_config(struct lab_slot *slot, int offset)
{
    struct tn_function *function = find_function(slot, offset);

    return function ? function->config : NULL;
}

u8 card_writable_bits(int where)
{
    int word = where & ~1;

    return word == SRIOV + PCI_SRIOV_CTRL || word == SRIOV + PCI_SRIOV_NUM_VF ? 0xff : 0;
}

void card_control_written(struct lab_slot *slot, int offset)
{
    struct tn_function *function = find_function(slot, offset);

    /* Before a driver is bound, the writer is the PCI core. */
    if (function && function->pdev)
        lab_meter_count_write(&function->ports[0]->lab.meter, KIND_PCI);
}

static void setup_sriov(struct tn_function *pf)
{
    u8 *sriov = pf->config + SRIOV;

    put_unaligned_le32(PCI_EXT_CAP_ID_SRIOV | 1 << 16, sriov);
    put_unaligned_le16(TN_MAX_VFS, sriov + PCI_SRIOV_INITIAL_VF);
    put_unaligned_le16(TN_MAX_VFS, sriov + PCI_SRIOV_TOTAL_VF);
    sriov[PCI_SRIOV_FUNC_LINK] = pf->index;
    put_unaligned_le16(FIRST_VF + pf->index * TN_MAX_VFS - pf->index, sriov + PCI_SRIOV_VF_OFFSET);
    put_unaligned_le16(1, sriov + PCI_SRIOV_VF_STRIDE);
    put_unaligned_le16(pf->card->model->device + 1, sriov + PCI_SRIOV_VF_DID);
    put_unaligned_le32(1, sriov + PCI_SRIOV_SUP_PGSIZE);
}

void tn_bus_setup_function(struct tn_function *function)
{
    const struct tn_model *model = function->card->model;
    u16 class = model->infiniband ? 0x0207 : PCI_CLASS_NETWORK_ETHERNET;
    int offset =
        function->pf ? FIRST_VF + function->pf->index * TN_MAX_VFS + function->index : function->index;

    lab_slot_address(&function->card->slot, offset, function->address);
    if (function->pf) {
        lab_config_header(function->config, 0xffff, 0xffff, class, PCI_EXP_TYPE_ENDPOINT);
        return;
    }

    lab_config_header(function->config, model->vendor, model->device, class, PCI_EXP_TYPE_ENDPOINT);
    lab_config_add_vpd(function->config);
    if (!model->shared_function)
        function->config[PCI_HEADER_TYPE] = PCI_HEADER_TYPE_MFD;
    if (model->family == TN_MLX5)
        setup_sriov(function);
}

void tn_bus_update_links(struct tn_card *card)
{
    const struct tn_options *opt = &card->functions[0]->ports[0]->opt;
    int gen = min(opt->pcie_gen, opt->slot_gen), width = min(opt->pcie_width, opt->slot_width);

    lab_config_link(card->slot.root_port, opt->slot_gen, opt->slot_width, gen, width);
    for (int i = 0; i < 2; i++)
        if (card->functions[i])
            lab_config_link(card->functions[i]->config, CARD_GEN, CARD_WIDTH, gen, width);
}
