/* Intel's own build of its RDMA driver. In mainline's, DCQCN is always off. */
#include "roced/device/knobs.h"

static const Knob of_vendor[] = {
    {"ecn.np", "roce_dcqcn_enable"},
    {"ecn.rp", "roce_dcqcn_enable"},
    {0},
};

const KnobFolder irdma_folders[] = {
    {.subsystem = "irdma", .path = ".", .knobs = of_vendor},
    {0},
};
