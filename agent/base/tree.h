/*
 * Paths inside an image's root. Symbolic links resolve as they would in the container, so no path
 * leads outside. The walk is done here, not by the kernel, so that it is the same on every kernel
 * and can make missing directories. It relies on nobody changing the tree meanwhile.
 */
#pragma once

#include <stdbool.h>

#define TREE_MAX_DEPTH 256

/* Opens a directory as O_PATH; with `create`, makes what is missing of it. Sets errno. */
int tree_open_directory(int root, const char *path, bool create);
/* Opens a regular file for reading. Sets errno. */
int tree_open_file(int root, const char *path);
