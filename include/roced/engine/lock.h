/* One writer at a time: the daemon for as long as it runs, or else one rocectl. */
#pragma once

/* A descriptor that holds the lock until it is closed; -EBUSY if another process has it. */
int writer_lock_try(void);
/* Waits for any other worker, such as that of an earlier daemon, to end. */
int worker_lock(void);
