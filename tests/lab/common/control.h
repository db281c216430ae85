/* SPDX-License-Identifier: GPL-2.0 */
/*
 * /proc/nic: write one command, then read its answer from the same descriptor. docs/lab.md lists the
 * commands. It is not in debugfs, which kernel lockdown closes.
 */
#pragma once

#include <linux/netdevice.h>

#include "meter.h"

#define LAB_ANSWER_SIZE 96

/* What the commands know of a port. */
struct lab_port {
    struct list_head node;
    char address[16];
    char name[IFNAMSIZ]; /* its netdev's, or the last that it had */
    bool has_netdev;
    struct lab_meter meter;
};

/* A command for one port, beside get, zero and fault. Its arguments are those after the port. */
struct lab_command {
    const char *name;
    int min_arguments;
    int (*run)(struct lab_port *port, int argc, char **argv);
};

struct lab_hardware {
    int (*add)(const char *model, int argc, char **argv);
    void (*remove_all)(void); /* calls lab_ports_forget() when no device is left */
    struct lab_port *(*port_of)(const struct net_device *netdev);
    int (*get)(struct lab_port *port, const char *name, char answer[LAB_ANSWER_SIZE]); /* or -ENOENT */
    const struct lab_command *commands;
};

int lab_control_init(const struct lab_hardware *hardware);
void lab_control_exit(void);
void lab_port_add(struct lab_port *port);
void lab_ports_forget(void);

/* An int in a structure that has a name in the commands. A table of them ends with an empty one. */
struct lab_field {
    const char *name;
    size_t offset;
    int min, max;
    const char *words[5]; /* names for 0 and up */
};

#define LAB_RANGE(type, name, member, min, max) \
    {                                           \
        name, offsetof(type, member), min, max  \
    }
#define LAB_CHOICE(type, name, member, ...)                    \
    {                                                          \
        name, offsetof(type, member), .words = { __VA_ARGS__ } \
    }

/* These return -ENOENT for a name that the table lacks. */
int lab_field_assign(const struct lab_field *fields, void *object, const char *assignment);
int lab_field_format(const struct lab_field *fields, const void *object, const char *name,
                     char answer[LAB_ANSWER_SIZE]);
/* The text after "NAME=", or NULL. */
const char *lab_value_of(const char *assignment, const char *name);
