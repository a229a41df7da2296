/* The order of a profile's lists. */
#pragma once

#include "easey/profile.h"

/* Most time first. */
void rank_syscalls(struct syscall_list *list);
/* Largest first. It frees all but the first twenty. */
void rank_hotspots(struct hotspot_list *list);
