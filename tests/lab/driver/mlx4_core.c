// SPDX-License-Identifier: GPL-2.0
#include "testnic.h"

TN_PCI_DRIVER({PCI_DEVICE(0x15b3, 0x1007)});
module_pci_driver(personality);
