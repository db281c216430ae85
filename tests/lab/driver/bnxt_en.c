// SPDX-License-Identifier: GPL-2.0
#include "testnic.h"

TN_PCI_DRIVER({PCI_DEVICE(0x14e4, 0x1750)});
module_pci_driver(personality);
