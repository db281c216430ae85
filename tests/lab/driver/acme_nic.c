// SPDX-License-Identifier: GPL-2.0
#include "testnic.h"

TN_PCI_DRIVER({PCI_DEVICE(0x1b36, 0x00fe)});
module_pci_driver(personality);
