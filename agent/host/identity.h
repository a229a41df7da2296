/* Who a container runs as. */
#pragma once

#include "base/error.h"

#include <sys/types.h>

struct identity {
    uid_t uid;
    gid_t gid;
    char name[64];
};

/* Whoever called sudo, or else nobody. Never root. */
struct identity identity_for_containers(void);
/* Gives up root for good. */
int identity_become(const struct identity *identity, struct error *err);
