/*
 * Starts a payload and holds it before its first instruction. With root, it has a cgroup of its
 * own.
 *
 * A keeper process owns the payload, the runtime and the cgroup. When its socket from the agent
 * closes, for whatever reason, it kills the first two and removes the third.
 */
#pragma once

#include "base/error.h"
#include "easey/strings.h"
#include "host/scope.h"
#include "host/topology.h"

#include <signal.h>
#include <stdbool.h>

enum mount_mode {
    MOUNT_READ_ONLY,
    MOUNT_WRITABLE,
    MOUNT_SCRATCH, /* writable, and the writes are thrown away */
};

struct mount_request {
    char *source;
    char *destination;
    enum mount_mode mode;
};

struct mount_list {
    struct mount_request *items;
    size_t count;
};

/* An installed program that starts containers. */
struct runtime {
    const struct runtime_kind *kind;
    const char *name;
    char *path;
    bool setuid_only; /* users have no namespaces here */
};

/* `name` NULL is the first that is installed and can work here. */
int runtime_find(const char *name, bool for_sif, struct runtime *runtime, struct error *err);

struct launch_plan {
    struct strings command;
    struct strings environment; /* all of it */
    const char *workdir;        /* NULL leaves a plain command where it is */
    struct cpu_list cpus;       /* empty leaves it ours */
    bool output_to_stderr;      /* for a plain command; a container's output goes to a pipe */
    /* Even a plain command's output comes to us, and by a terminal, so that it is not buffered. */
    bool watch_output;

    /* Only for containers. */
    const char *root;
    struct runtime runtime;
    struct strings wrapper; /* goes before the command */
    uid_t uid;              /* as the container sees them */
    gid_t gid;
    struct mount_list mounts;
    bool is_rank;  /* it shares the host's process ids and IPC, as MPI needs */
    int passed_fd; /* 0 for none; it keeps its number */
};

enum output_stream {
    OUTPUT_STANDARD,
    OUTPUT_ERROR,
    OUTPUT_STREAMS,
};

struct launch;

/*
 * Returns while the payload is still being prepared. It will start with `signal_mask`. Waits for it
 * give up when `interrupt_fd`, unless that is -1, is readable.
 */
struct launch *launch_new(const struct launch_plan *plan, const sigset_t *signal_mask,
                          int interrupt_fd, struct error *err);
/* Waits until the payload's process is held, alone in its scope. */
int launch_wait_held(struct launch *launch, struct error *err);
/* Returns once its program has replaced it. */
int launch_release(struct launch *launch, struct error *err);

struct scope *launch_scope(struct launch *launch);
/* Its output, without blocking; -1 unless that comes to us. A container has just the first. */
int launch_output_fd(const struct launch *launch, enum output_stream stream);
/* Readable once launch_wait_exit would not wait. */
int launch_event_fd(const struct launch *launch);
/* Gives the payload's wait status. */
int launch_wait_exit(struct launch *launch, int *status, struct error *err);

/* Kills whatever is left, and returns when it and the cgroup are gone. */
void launch_free(struct launch *launch);
