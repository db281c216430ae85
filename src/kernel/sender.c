#include "roced/kernel/sender.h"

#include <linux/bpf.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#define RING_SIZE (128U << 10)
#define TASK_IS_KERNEL_THREAD 0x00200000

/* The kernel's numbers, which older headers lack. */
enum {
    MAP_RING = 27,
    CALL_LOAD_BYTES = 26,
    CALL_CURRENT_TASK = 35,
    CALL_READ = 113,
    CALL_READ_STRING = 115,
    CALL_RESERVE = 131,
    CALL_SUBMIT = 132,
};
#define ENTRY_HEADER 8U
#define ENTRY_BUSY (1U << 31)
#define ENTRY_DISCARDED (1U << 30)

/* The registers that outlast a call. */
enum {
    PACKET = BPF_REG_6,
    RECORD,
    TASK,
    CURSOR
};

typedef struct Program {
    const Btf *btf;
    VEC(struct bpf_insn) code;
    bool incomplete; /* the kernel lacks a member */
} Program;

bool sender_is_kernel(const Sender *sender)
{
    return sender->pid == 0 || sender->task_flags & TASK_IS_KERNEL_THREAD;
}

char *sender_cgroup(const Sender *sender)
{
    size_t depth = 0;
    for (; depth < SENDER_CGROUP_LEVELS && sender->cgroup[depth][0]; depth++)
        if (strnlen(sender->cgroup[depth], SENDER_CGROUP_NAME) >= SENDER_CGROUP_NAME - 1)
            return NULL;
    if (depth == SENDER_CGROUP_LEVELS)
        return NULL;

    Text path = {0};
    while (depth-- > 0)
        text_addf(&path, "/%s", sender->cgroup[depth]);
    return text_take(&path);
}

static void emit(Program *program, uint8_t code, int to, int from, int offset, int number)
{
    VEC_PUSH(&program->code, (struct bpf_insn){code, (uint8_t)to, (uint8_t)from, (int16_t)offset, number});
}

static void set(Program *program, int to, int number)
{
    emit(program, BPF_ALU64 | BPF_MOV | BPF_K, to, 0, 0, number);
}

/* to = from + number */
static void add(Program *program, int to, int from, int number)
{
    emit(program, BPF_ALU64 | BPF_MOV | BPF_X, to, from, 0, 0);
    if (number != 0)
        emit(program, BPF_ALU64 | BPF_ADD, to, 0, 0, number);
}

static void call(Program *program, int function)
{
    emit(program, BPF_JMP | BPF_CALL, 0, 0, 0, function);
}

static void drop_packet(Program *program)
{
    set(program, BPF_REG_0, 0);
    emit(program, BPF_JMP | BPF_EXIT, 0, 0, 0, 0);
}

static int offset_in(Program *program, const char *structure, const char *member)
{
    int offset = btf_offset(program->btf, structure, member);
    program->incomplete |= offset < 0;
    return offset;
}

/* A read that fails leaves zeroes, so a chain of them needs no checks. */
static void copy(Program *program, int function, int at, int size, int from, int offset)
{
    add(program, BPF_REG_1, RECORD, at);
    set(program, BPF_REG_2, size);
    add(program, BPF_REG_3, from, offset);
    call(program, function);
}

#define NOTE(program, field, from, offset) \
    copy(program, CALL_READ, offsetof(Sender, field), sizeof(((Sender *)0)->field), from, offset)

/* to = *(from + offset) */
static void follow(Program *program, int to, int from, int offset)
{
    NOTE(program, pointer, from, offset);
    emit(program, BPF_LDX | BPF_MEM | BPF_DW, to, RECORD, offsetof(Sender, pointer), 0);
}

static void store(Program *program, int at, int number)
{
    emit(program, BPF_ST | BPF_MEM | BPF_W, RECORD, 0, at, number);
}

static void reserve_record(Program *program, int ring_fd)
{
    add(program, PACKET, BPF_REG_1, 0);
    emit(program, BPF_LD | BPF_DW, BPF_REG_1, BPF_PSEUDO_MAP_FD, 0, ring_fd);
    emit(program, 0, 0, 0, 0, 0);
    set(program, BPF_REG_2, sizeof(Sender));
    set(program, BPF_REG_3, 0);
    call(program, CALL_RESERVE);
    emit(program, BPF_JMP | BPF_JNE | BPF_K, BPF_REG_0, 0, 2, 0);
    drop_packet(program);
    add(program, RECORD, BPF_REG_0, 0);
}

static void note_message(Program *program)
{
    emit(program, BPF_LDX | BPF_MEM | BPF_W, BPF_REG_4, PACKET, offsetof(struct __sk_buff, len), 0);
    /* The verifier wants to see the length bounded at both ends. */
    emit(program, BPF_JMP | BPF_JLE | BPF_K, BPF_REG_4, 0, 1, SENDER_MESSAGE_HEAD);
    set(program, BPF_REG_4, SENDER_MESSAGE_HEAD);
    emit(program, BPF_JMP | BPF_JGE | BPF_K, BPF_REG_4, 0, 1, 1);
    set(program, BPF_REG_4, 1);
    emit(program, BPF_STX | BPF_MEM | BPF_W, RECORD, BPF_REG_4, offsetof(Sender, length), 0);
    add(program, BPF_REG_1, PACKET, 0);
    set(program, BPF_REG_2, 0);
    add(program, BPF_REG_3, RECORD, offsetof(Sender, message));
    call(program, CALL_LOAD_BYTES);
}

static void note_task(Program *program)
{
    call(program, CALL_CURRENT_TASK);
    add(program, TASK, BPF_REG_0, 0);
    NOTE(program, task_flags, TASK, offset_in(program, "task_struct", "flags"));
    NOTE(program, pid, TASK, offset_in(program, "task_struct", "tgid"));
    follow(program, CURSOR, TASK, offset_in(program, "task_struct", "group_leader"));
    NOTE(program, comm, CURSOR, offset_in(program, "task_struct", "comm"));
    follow(program, CURSOR, TASK, offset_in(program, "task_struct", "real_cred"));
    NOTE(program, uid, CURSOR, offset_in(program, "cred", "uid"));

    int login_uid = btf_offset(program->btf, "task_struct", "loginuid");
    if (login_uid >= 0)
        NOTE(program, login_uid, TASK, login_uid);
    else
        store(program, offsetof(Sender, login_uid), -1);
}

/* By name, since a short-lived unit's cgroup is gone by the time that the record is read. */
static void note_cgroup(Program *program)
{
    /* Linux 6.15 renamed it. */
    int parent = btf_offset(program->btf, "kernfs_node", "__parent");
    if (parent < 0)
        parent = offset_in(program, "kernfs_node", "parent");
    int name = offset_in(program, "kernfs_node", "name");

    follow(program, CURSOR, TASK, offset_in(program, "task_struct", "cgroups"));
    follow(program, CURSOR, CURSOR, offset_in(program, "css_set", "dfl_cgrp"));
    follow(program, CURSOR, CURSOR, offset_in(program, "cgroup", "kn"));
    for (int level = 0; level < SENDER_CGROUP_LEVELS; level++) {
        follow(program, TASK, CURSOR, name);
        copy(program, CALL_READ_STRING, (int)offsetof(Sender, cgroup) + level * SENDER_CGROUP_NAME,
             SENDER_CGROUP_NAME, TASK, 0);
        follow(program, CURSOR, CURSOR, parent);
    }
}

static int bpf(int command, union bpf_attr *attributes)
{
    long fd = syscall(SYS_bpf, command, attributes, sizeof(*attributes));
    return fd < 0 ? -errno : (int)fd;
}

int sender_ring_new(void)
{
    union bpf_attr attributes;
    memset(&attributes, 0, sizeof(attributes));
    attributes.map_type = MAP_RING;
    attributes.max_entries = RING_SIZE;
    STRING_COPY(attributes.map_name, "roced_senders");
    return bpf(BPF_MAP_CREATE, &attributes);
}

int sender_filter_new(const Btf *btf, int ring_fd, int protocol)
{
    Program program = {btf};
    reserve_record(&program, ring_fd);
    store(&program, offsetof(Sender, protocol), protocol);
    note_message(&program);
    note_task(&program);
    note_cgroup(&program);
    add(&program, BPF_REG_1, RECORD, 0);
    set(&program, BPF_REG_2, 0);
    call(&program, CALL_SUBMIT);
    drop_packet(&program);

    union bpf_attr attributes;
    memset(&attributes, 0, sizeof(attributes));
    attributes.prog_type = BPF_PROG_TYPE_SOCKET_FILTER;
    attributes.insns = (uintptr_t)program.code.items;
    attributes.insn_cnt = (uint32_t)program.code.count;
    /* The kernel lets only programs whose licence is compatible with its own read its memory. */
    attributes.license = (uintptr_t) "Dual MIT/GPL";
    STRING_COPY(attributes.prog_name, "roced_sender");
    int r = program.incomplete ? -EOPNOTSUPP : bpf(BPF_PROG_LOAD, &attributes);
    VEC_FREE(&program.code);
    return r;
}

int sender_filter_attach(int socket_fd, int filter_fd)
{
    return setsockopt(socket_fd, SOL_SOCKET, SO_ATTACH_BPF, &filter_fd, sizeof(filter_fd)) < 0 ? -errno : 0;
}

static size_t page_size(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

/* A page for each side's position, then the entries twice over, so that none wraps. */
int sender_ring_map(int ring_fd, SenderRing *ret)
{
    void *consumer = mmap(NULL, page_size(), PROT_READ | PROT_WRITE, MAP_SHARED, ring_fd, 0);
    if (consumer == MAP_FAILED)
        return -errno;
    void *producer =
        mmap(NULL, page_size() + 2 * RING_SIZE, PROT_READ, MAP_SHARED, ring_fd, (off_t)page_size());
    if (producer == MAP_FAILED) {
        int r = -errno;
        munmap(consumer, page_size());
        return r;
    }
    *ret = (SenderRing){consumer, producer};
    return 0;
}

void sender_ring_unmap(SenderRing *ring)
{
    if (!ring->consumer)
        return;
    munmap(TAKE(ring->consumer), page_size());
    munmap(TAKE(ring->producer), page_size() + 2 * RING_SIZE);
}

int sender_ring_drain(const SenderRing *ring, void (*handler)(const Sender *sender, void *userdata),
                      void *userdata)
{
    const char *entries = (const char *)ring->producer + page_size();
    unsigned long *consumed = ring->consumer;
    unsigned long start = *consumed, at = start,
                  end = __atomic_load_n((unsigned long *)ring->producer, __ATOMIC_ACQUIRE);

    while (at < end) {
        const char *entry = entries + at % RING_SIZE;
        uint32_t header = __atomic_load_n((const uint32_t *)(const void *)entry, __ATOMIC_ACQUIRE);
        if (header & ENTRY_BUSY)
            break;
        if (!(header & ENTRY_DISCARDED))
            handler((const void *)(entry + ENTRY_HEADER), userdata);
        at += ENTRY_HEADER + sizeof(Sender);
    }

    end = __atomic_load_n((unsigned long *)ring->producer, __ATOMIC_ACQUIRE);
    __atomic_store_n(consumed, at, __ATOMIC_RELEASE);
    return end - start + ENTRY_HEADER + sizeof(Sender) >= RING_SIZE ? -ENOBUFS : 0;
}
