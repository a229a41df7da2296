/*
 * Starts a payload in a cgroup of its own and holds it before its first instruction.
 *
 * A keeper process owns the payload and the cgroup. When its socket from the agent closes, for
 * whatever reason, it kills the one and removes the other.
 */
#pragma once

#include "base/error.h"
#include "easey/strings.h"
#include "host/cgroup.h"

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

struct launch_plan {
    struct strings command;
    struct strings environment; /* all of it */
    const char *workdir;        /* NULL leaves a plain command where it is */
    bool output_to_stderr;      /* for a plain command; a container's output goes to a pipe */
    /* Even a plain command's output comes to us, and by a terminal, so that it is not buffered. */
    bool watch_output;

    /* Only for containers. */
    const char *root;
    uid_t uid; /* as the container sees them */
    gid_t gid;
    struct mount_list mounts;
};

enum output_stream {
    OUTPUT_STANDARD,
    OUTPUT_ERROR,
    OUTPUT_STREAMS,
};

struct launch;

/* The path of the program that starts containers. */
char *launch_find_runtime(struct error *err);

/* Returns while the payload is still being prepared. It will start with `signal_mask`. */
struct launch *launch_new(const struct launch_plan *plan, const sigset_t *signal_mask,
                          struct error *err);
/* Waits until the payload is held in its cgroup. */
int launch_wait_held(struct launch *launch, struct error *err);
void launch_release(struct launch *launch);

const struct cgroup *launch_cgroup(const struct launch *launch);
/* NULL for a plain command. */
const char *launch_runtime(const struct launch *launch);
/* The payload's output, without blocking; -1 unless it comes to us. A container has just the first.
 */
int launch_output_fd(const struct launch *launch, enum output_stream stream);
/* Readable once launch_wait_held or launch_wait_exit would not wait. */
int launch_event_fd(const struct launch *launch);
/* Gives the payload's wait status. */
int launch_wait_exit(struct launch *launch, int *status, struct error *err);
/* The error for a container that ended before its program ran; `output` is what it printed. */
int launch_explain_no_start(const struct launch *launch, const char *output, struct error *err);

/* Kills whatever is left, and returns when it and the cgroup are gone. */
void launch_free(struct launch *launch);
