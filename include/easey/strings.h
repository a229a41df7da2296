/* A list of strings that owns them. `items` ends with NULL, unless it is NULL itself. */
#pragma once

#include <stddef.h>

struct strings {
    char **items;
    size_t count;
};
