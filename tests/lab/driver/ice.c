// SPDX-License-Identifier: GPL-2.0
#include "testnic.h"

TN_PCI_DRIVER({PCI_DEVICE(0x8086, 0x1592)});
module_pci_driver(personality);
