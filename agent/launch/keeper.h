/* The keeper process, and what a way of starting payloads must provide to it. */
#pragma once

#include "host/identity.h"
#include "launch/launch.h"

struct keeper_message {
    enum {
        KEEPER_HELD,
        KEEPER_EXITED,
        KEEPER_FAILED
    } type;
    int status;
    char cgroup[sizeof((struct cgroup *)0)->name];
    struct error error;
};

struct keeper {
    const struct launch_plan *plan;
    const struct starter *starter;
    struct cgroup_home home;
    int home_fd; /* opened in the host's mount namespace */
    struct identity identity;
    sigset_t signal_mask;
    int agent_fd;
    int output_fd;
    int error_fd;

    int children_fd;
    int gate_fd;        /* the starter's own */
    char *runtime;      /* the same */
    pid_t payload;      /* set by `hold` */
    int payload_status; /* -1 while it lives */
};

struct starter {
    const char *runtime;
    /* The keeper is then the first process of a PID namespace, and all within die with it. */
    bool own_pid_namespace;
    /* Makes the payload's process, as our child, without running its program. */
    int (*hold)(struct keeper *keeper, struct error *err);
    int (*release)(struct keeper *keeper, struct error *err);
};

extern const struct starter plain_starter;
extern const struct starter crun_starter;

/* The whole life of the keeper process. */
void keeper_run(struct keeper *keeper);
/* Waits for a helper that the starter forked, and gives its wait status. Fails if the agent goes.
 */
int keeper_wait(struct keeper *keeper, pid_t helper, int *status, struct error *err);
