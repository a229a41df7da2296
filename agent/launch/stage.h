/*
 * The stage holds the container's root, its mounts and the runtime's state, alike for every
 * runtime. It is a tmpfs in the keeper's private mount namespace, which lets the container's user
 * reach them and vanishes with the keeper. Where users have no namespaces, it is a temporary
 * directory of links.
 */
#pragma once

#include "launch/keeper.h"

/* Within it. */
#define STAGE_ROOT "root"
#define STAGE_RUNTIME "runtime"
#define STAGE_MOUNT "mount-%zu"

bool stage_has_user_namespaces(void);
/* The CLONE_ flags that the keeper needs. */
int stage_namespaces(const struct launch_plan *plan);
/* Sets `keeper->stage`. */
int stage_build(struct keeper *keeper, struct error *err);
/* Writes a file in the runtime's directory. */
int stage_write(const struct keeper *keeper, const char *name, const char *text, struct error *err);
void stage_remove(const struct keeper *keeper);

/* For stage_build: the kind without namespaces. */
int stage_link(struct keeper *keeper, struct error *err);
