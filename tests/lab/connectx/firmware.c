// SPDX-License-Identifier: GPL-2.0
/* The firmware's life: its start, its thread, the doorbell that wakes it, and its crash. */
#include <linux/kprobes.h>
#include <linux/kthread.h>

#include "connectx.h"

#define TICK_MS 50

/* 22.43.1014 */
#define VERSION_MAJOR 22
#define VERSION_MINOR 43
#define VERSION_SUBMINOR 1014
#define COMMAND_INTERFACE 5

static DECLARE_WAIT_QUEUE_HEAD(doorbell_rung);
static DECLARE_WAIT_QUEUE_HEAD(crash_done);

/*
 * The BAR is RAM, so a write to it traps nowhere, and a second doorbell would overwrite the first. But on x86
 * iowrite32be() is a function of the kernel proper, and a probe on it sees each.
 */
static int on_register_write(struct kprobe *probe, struct pt_regs *registers)
{
    const size_t doorbell = offsetof(struct mlx5_init_seg, cmd_dbell);
    void *address = (void *)regs_get_kernel_argument(registers, 1);
    struct cx_function *fn;

    if (offset_in_page(address) != doorbell || !is_vmalloc_addr(address))
        return 0;
    fn = cx_function_at(slow_virt_to_phys(address) - doorbell);
    if (fn) {
        set_mask_bits(&fn->doorbell, 0, (u32)regs_get_kernel_argument(registers, 0));
        wake_up(&doorbell_rung);
    }
    return 0;
}

static struct kprobe doorbell_probe = {.symbol_name = "iowrite32be", .pre_handler = on_register_write};

int cx_firmware_init(void)
{
    return register_kprobe(&doorbell_probe);
}

/* GUESS: all is forgotten, as after a reset. The driver's health poll finds the interface disabled. */
static void crash(struct cx_function *fn)
{
    void __iomem *state = &fn->segment->cmdq_addr_l_sz;

    cx_drop_queues(fn);
    cx_factory_reset(fn);
    fn->crashed = true;
    fn->admin_up = fn->link = false;
    writel(readl(state) | swab32(MLX5_INITIAL_SEG_NIC_INTERFACE_DISABLED << 8), state);
    WRITE_ONCE(fn->crash_due, false);
    wake_up(&crash_done);
}

void cx_firmware_crash(struct cx_function *fn)
{
    WRITE_ONCE(fn->crash_due, true);
    wait_event(crash_done, !READ_ONCE(fn->crash_due));
}

static int run_firmware(void *function)
{
    struct cx_function *fn = function;

    while (!kthread_should_stop()) {
        wait_event_idle_timeout(doorbell_rung, READ_ONCE(fn->doorbell), msecs_to_jiffies(TICK_MS));
        if (READ_ONCE(fn->crash_due))
            crash(fn);
        writel(swab32(jiffies & 0xffffff), &fn->segment->health_counter);
        cx_run_commands(fn);
        cx_complete_sends(fn);
        cx_update_link(fn);
    }
    return 0;
}

int cx_firmware_start(struct cx_function *fn)
{
    fn->segment = ioremap(fn->bar, CX_FIRST_UAR * SZ_4K);
    if (!fn->segment)
        return -ENOMEM;
    memset_io(fn->segment, 0, CX_FIRST_UAR * SZ_4K);
    iowrite32be(VERSION_MINOR << 16 | VERSION_MAJOR, &fn->segment->fw_rev);
    iowrite32be(COMMAND_INTERFACE << 16 | VERSION_SUBMINOR, &fn->segment->cmdif_rev_fw_sub);
    iowrite32be(CX_COMMAND_QUEUE_SHAPE, &fn->segment->cmdq_addr_l_sz);

    mutex_init(&fn->lock);
    xa_init(&fn->eqs);
    xa_init(&fn->cqs);
    xa_init(&fn->sqs);
    cx_factory_reset(fn);

    fn->thread = kthread_run(run_firmware, fn, "connectx/%d.%d", fn->slot->number, fn->index);
    if (IS_ERR(fn->thread))
        iounmap(fn->segment);
    return PTR_ERR_OR_ZERO(fn->thread);
}

void cx_firmware_stop(struct cx_function *fn)
{
    kthread_stop(fn->thread);
    cx_drop_queues(fn);
    iounmap(fn->segment);
}
