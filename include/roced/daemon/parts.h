/* What the daemon's files offer each other. */
#pragma once

#include "roced/daemon/manager.h"

/* reload.c */

/* The files, else the last good configuration, else an empty one. */
NEVER_NULL Config *reload_initial(Manager *manager);
/* caller is NULL for a signal. On -EINVAL the old configuration stays, and ret_errors has the text. */
int reload_now(Manager *manager, const uid_t *caller, char **ret_errors);

/* hotplug.c: udev */

int hotplug_start(Manager *manager);
void hotplug_done(Manager *manager);
bool hotplug_is_idle(const Manager *manager);

/* notifications.c: rtnetlink and ethtool */

int notifications_start(Manager *manager);
void notifications_done(Manager *manager);

/* watches.c: inotify */

int watches_start(Manager *manager);
void watches_update(Manager *manager, Subject *subject);
void watches_drop(Manager *manager, Subject *subject);

/* chores.c: what follows a pass, and can wait until urgent passes are done */

/* Does one. Returns false if none was due. */
bool chores_step(Manager *manager);
usec_t chores_next_work(const Manager *manager);
/* The port's addresses have changed. */
void chores_expect_gid_change(Subject *subject);
void chores_send_status(Manager *manager);

/* outbox.c: events on their way to the journal and the bus */

void outbox_add(Manager *manager, const Event *event);
void outbox_flush(Manager *manager);
/* Flushes if an event is about this port, which is NULL for the host. */
void outbox_flush_for(Manager *manager, const char *port);
/* Flushes, unless more ports are waiting and the oldest event is still young. */
void outbox_tend(Manager *manager, bool ports_waiting);

/* on-ready.c */

void on_ready_start(Manager *manager, Subject *subject);

/* worker.c */

/* Starts the next job, unless one is running. */
void worker_kick(Manager *manager);
void worker_done(Manager *manager);
/* The whole life of "roced --worker". */
int worker_serve(void);

/* connections.c */

int connections_start(Manager *manager);
void connections_done(Manager *manager);
/* Calls send for each connection that is up and is being read. */
void connections_broadcast(Manager *manager, void (*send)(sd_bus *bus, const void *what), const void *what);

/* bus-manager.c */

int bus_manager_register(Manager *manager, sd_bus *bus);
void bus_manager_announce(Manager *manager, const Event *event);
void bus_manager_publish(Manager *manager);

/* bus-calls.c */

/* Without changes, the answer is empty. */
void calls_defer(Manager *manager, sd_bus_message *message, Strv *names, bool with_changes);
void calls_note_event(Manager *manager, const Event *event);
/* Answers those that are done. Returns the next deadline. */
usec_t calls_answer(Manager *manager);
void calls_done(Manager *manager);
int calls_reply_description(Manager *manager, sd_bus_message *message, const Strv *names,
                            json_object *changes);

/* bus-port.c */

int bus_port_register(Manager *manager, sd_bus *bus);
/* Tells the bus what has changed about the subject's object. */
void bus_port_publish(Manager *manager, Subject *subject);
/* Takes its object away. */
void bus_port_withdraw(Manager *manager, Subject *subject);
