/* Who a container runs as. */
#pragma once

#include "base/error.h"

#include <sys/types.h>

struct identity {
    uid_t uid;
    gid_t gid;
    char name[64];
};

/* The caller; for root, whoever called sudo, or else nobody. Never root. */
struct identity identity_for_containers(void);
/* In a user namespace just made: gives the identity these ids in it. */
int identity_map(const struct identity *identity, uid_t uid, gid_t gid);
/* Gives up root for good, if we have it. */
int identity_become(const struct identity *identity, struct error *err);
