/*
 * The stage: a tmpfs in the keeper's private mount namespace that holds the container's root, its
 * mounts and the runtime's state. It lets the container's user reach them, and it vanishes with the
 * keeper, so nothing has to be unmounted or deleted.
 */
#pragma once

#include "launch/keeper.h"

/* Any directory that always exists would do. It is covered only inside the namespace. */
#define STAGE "/dev/shm"
#define STAGE_ROOT STAGE "/root"
#define STAGE_RUNTIME STAGE "/runtime"
#define STAGE_MOUNT_FORMAT STAGE "/mount-%zu"

/* Needs root, in a process that is first in its PID namespace. */
int stage_build(const struct keeper *keeper, struct error *err);
