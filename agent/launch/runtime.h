/* What each runtime must be told, so that it starts the gate in the stage and does little else. */
#pragma once

#include "launch/keeper.h"

struct invocation {
    struct strings arguments; /* after the program's name */
    struct strings environment;
    bool as_namespace_root; /* in a user namespace of its own */
};

struct runtime_kind {
    const char *name;
    const char *program;
    /* Runs in the keeper, once the stage is built. */
    int (*prepare)(const struct keeper *keeper, struct invocation *invocation, struct error *err);
    bool can_be_setuid; /* so it may work where users have no namespaces */
};
