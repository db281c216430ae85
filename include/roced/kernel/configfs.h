/* A device's directory in configfs. While it exists it pins the subsystem's module, which breaks a driver
 * restart. So it is made for each access and removed again, with a marker meanwhile for configfs_clean_up().
 */
#pragma once

#define CONFIGFS_DIR "/sys/kernel/config"
#define CONFIGFS_RDMA_CM "rdma_cm"

/* Returns what access does. -ENOENT while the subsystem's module is not loaded, -ENODEV for an unknown
 * device. */
int configfs_with_directory(const char *subsystem, const char *device,
                            int (*access_files)(const char *directory, void *userdata), void *userdata);

/* Removes the directories of processes that were killed in the middle of a call. */
void configfs_clean_up(void);
