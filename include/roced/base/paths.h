/* Where the programs keep their own files. */
#pragma once

#define RUNTIME_DIR "/run/roced"
#define STATE_DIR "/var/lib/roced"

#define LOCK_PATH RUNTIME_DIR "/lock"
#define PRIVATE_SOCKET_PATH RUNTIME_DIR "/private"
#define WORKER_SOCKET_PATH RUNTIME_DIR "/worker"
#define ENV_PATH RUNTIME_DIR "/env"
#define ENV_RULES_DIR RUNTIME_DIR "/env.d"
#define LAST_GOOD_PATH STATE_DIR "/last-good.yaml"
