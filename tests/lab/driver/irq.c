// SPDX-License-Identifier: GPL-2.0
/* A PF's interrupts. They never fire, but have mlx5's names, an affinity and a msi_irqs folder. */
#include <linux/interrupt.h>
#include <linux/irq.h>

#include "testnic.h"

static const struct attribute_group folder = {.name = "msi_irqs", .attrs = (struct attribute *[]){NULL}};

static int set_affinity(struct irq_data *data, const struct cpumask *cpus, bool force)
{
    struct tn_port *port = irq_data_get_irq_chip_data(data);

    if (port->netdev) /* before that, the caller is request_irq() */
        lab_meter_count_write(&port->lab.meter, KIND_IRQ);
    irq_data_update_effective_affinity(data, cpumask_of(cpumask_first(cpus)));
    return IRQ_SET_MASK_OK;
}

static void do_nothing(struct irq_data *data)
{
}

static struct irq_chip chip = {
    .name = "PCI-MSIX",
    .irq_mask = do_nothing,
    .irq_unmask = do_nothing,
    .irq_set_affinity = set_affinity,
};

static irqreturn_t handle(int irq, void *function)
{
    return IRQ_HANDLED;
}

static ssize_t mode_show(struct device *device, struct device_attribute *file, char *text)
{
    return sysfs_emit(text, "msix\n");
}

void tn_irqs_create(struct tn_function *function)
{
    struct tn_irqs *irqs = &function->irqs;
    struct attribute *files[TN_IRQS + 1] = {};
    struct attribute_group group = {.name = folder.name, .attrs = files};

    irqs->first = function->pf ? -1 : irq_alloc_descs(-1, 64, TN_IRQS, NUMA_NO_NODE);
    if (irqs->first < 0)
        return;

    for (int i = 0; i < TN_IRQS; i++) {
        int irq = irqs->first + i;

        scnprintf(irqs->names[i], sizeof(irqs->names[i]), "%s_%s%d@pci:%s",
                  function->card->model->family == TN_MLX5 ? "mlx5" : function->card->model->name,
                  i ? "comp" : "async", i ? i - 1 : 0, function->address);
        scnprintf(irqs->numbers[i], sizeof(irqs->numbers[i]), "%d", irq);
        irqs->files[i] = (struct device_attribute){{irqs->numbers[i], 0444}, mode_show};
        files[i] = &irqs->files[i].attr;

        irq_set_chip_and_handler(irq, &chip, handle_simple_irq);
        irq_set_chip_data(irq, function->ports[0]);
        irq_modify_status(irq, IRQ_NOREQUEST, IRQ_MOVE_PCNTXT);
        WARN_ON(request_irq(irq, handle, 0, irqs->names[i], function));
    }
    WARN_ON(sysfs_create_group(&function->pdev->dev.kobj, &group));
}

void tn_irqs_destroy(struct tn_function *function)
{
    if (function->irqs.first < 0)
        return;
    sysfs_remove_group(&function->pdev->dev.kobj, &folder);
    for (int i = 0; i < TN_IRQS; i++)
        free_irq(function->irqs.first + i, function);
    irq_free_descs(function->irqs.first, TN_IRQS);
}
