/* How much memory this process can take without harm. */
#pragma once

/* The least of what the node has available and the limits of our cgroups, in bytes. */
double memory_available(void);
/* What the Slurm job that we are in asked for on this node; NAN if there is none. */
double memory_requested(void);
