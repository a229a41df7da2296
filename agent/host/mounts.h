/* The table of mounts in /proc. */
#pragma once

#include "easey/strings.h"

/* Cuts up a line of mountinfo. Gives the mount point, or NULL, and what is mounted there. */
const char *mount_line_parse(char *line, const char **root);
/* Adds the mount points beneath a directory. */
void mounts_beneath(const char *directory, struct strings *points);
