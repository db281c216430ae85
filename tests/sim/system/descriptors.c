/* File descriptors, and the messages that wait on them. */
#include <sys/file.h>
#include <unistd.h>

#include "system/system.h"

/* Far from the simulator's own, so that a call that is not faked fails. */
#define FIRST_FD 1000

static Descriptor table[40];
unsigned fake_losses;

#define FOR_DESCRIPTORS(each) for (Descriptor *each = table; each < table + LENGTH(table); each++)

int fake_open(Channel channel, Descriptor **ret)
{
    FOR_DESCRIPTORS(each)
        if (each->channel == CHANNEL_NONE) {
            *each = (Descriptor){.channel = channel, .owner = task_current};
            *ret = each;
            return FIRST_FD + (int)(each - table);
        }
    fputs("The product leaks file descriptors.\n", stderr);
    abort();
}

Descriptor *fake_descriptor(int fd)
{
    if (fd == STDIN_FILENO && task_current == &fake_worker)
        return fake_worker_input();
    size_t index = (size_t)fd - FIRST_FD;
    return index < LENGTH(table) && table[index].channel != CHANNEL_NONE ? &table[index] : NULL;
}

void fake_close(Descriptor *descriptor)
{
    while (descriptor->queue)
        free(fake_receive(descriptor));
    if (descriptor->peer) {
        descriptor->peer->peer = NULL;
        descriptor->peer->hung_up = true;
        task_wake(descriptor->peer->owner);
    }
    descriptor->channel = CHANNEL_NONE;
}

void fake_close_all(const Task *owner)
{
    FOR_DESCRIPTORS(each)
        if (each->channel != CHANNEL_NONE && each->owner == owner)
            fake_close(each);
}

void fake_send(Descriptor *to, const void *data, size_t size)
{
    Packet *packet = sim_need(malloc(sizeof(*packet) + size + 1)), **end = &to->queue;
    *packet = (Packet){.size = size};
    memcpy(packet->data, data, size);
    packet->data[size] = 0;
    while (*end)
        end = &(*end)->next;
    *end = packet;
    task_wake(to->owner);
}

void fake_broadcast(Channel channel, const void *data, size_t size)
{
    FOR_DESCRIPTORS(each) {
        if (each->channel != channel)
            continue;
        if (fake_losses > 0 && channel != CHANNEL_INOTIFY && channel != CHANNEL_BUS) {
            fake_losses--;
            each->overflowed = true;
            task_wake(each->owner);
        } else {
            fake_send(each, data, size);
        }
    }
}

Packet *fake_receive(Descriptor *descriptor)
{
    Packet *packet = descriptor->queue;
    if (packet)
        descriptor->queue = packet->next;
    return packet;
}

bool fake_is_readable(const Descriptor *descriptor)
{
    return descriptor && (descriptor->queue || descriptor->overflowed || descriptor->hung_up);
}

static bool is_locked_against(const Descriptor *ours, int lock)
{
    FOR_DESCRIPTORS(each)
        if (each != ours && each->channel == CHANNEL_FILE && each->node == ours->node && each->lock &&
            (lock == LOCK_EX || each->lock == LOCK_EX))
            return true;
    return false;
}

WRAP(int, flock, int fd, int operation)
{
    Descriptor *descriptor = fake_descriptor(fd);
    int lock = operation & (LOCK_SH | LOCK_EX);
    if (!descriptor)
        return fake_result(-EBADF);
    while (lock && is_locked_against(descriptor, lock)) {
        if (operation & LOCK_NB || task_is_dead())
            return fake_result(-EWOULDBLOCK);
        task_spend(MILLISECOND);
    }
    descriptor->lock = lock;
    return 0;
}
