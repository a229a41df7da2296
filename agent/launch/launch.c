/* The agent's side of the keeper. */
#include "launch/keeper.h"

#include "base/alloc.h"

#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

struct launch {
    struct keeper keeper;
    pid_t keeper_pid;
    int keeper_fd;
    int output_fds[OUTPUT_STREAMS];
    struct cgroup cgroup;
};

static pid_t fork_into_pid_namespace(void)
{
    AUTO_CLOSE int own = open("/proc/self/ns/pid", O_RDONLY | O_CLOEXEC);
    if (own < 0 || unshare(CLONE_NEWPID) < 0)
        return -1;
    pid_t pid = fork();
    if (pid != 0)
        setns(own, CLONE_NEWPID);
    return pid;
}

/* Raw, so that the bytes come through as they were written. */
static int open_terminal(int ends[2])
{
    struct termios modes;
    ends[0] = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
    if (ends[0] < 0 || unlockpt(ends[0]) < 0 || tcgetattr(ends[0], &modes) < 0)
        return -1;
    cfmakeraw(&modes);
    ends[1] = ioctl(ends[0], TIOCGPTPEER, O_RDWR | O_NOCTTY | O_CLOEXEC);
    return ends[1] < 0 ? -1 : tcsetattr(ends[1], TCSANOW, &modes);
}

static int open_stream(bool terminal, int *ours, int *theirs)
{
    int ends[2] = {-1, -1};
    int result = terminal ? open_terminal(ends) : pipe2(ends, O_CLOEXEC);
    *ours = ends[0];
    *theirs = ends[1];
    return result < 0 ? -1 : fcntl(*ours, F_SETFL, O_NONBLOCK);
}

static int open_outputs(struct launch *launch)
{
    struct keeper *keeper = &launch->keeper;
    const struct launch_plan *plan = keeper->plan;
    if (!plan->root && !plan->watch_output)
        return 0;
    if (open_stream(plan->watch_output, &launch->output_fds[OUTPUT_STANDARD], &keeper->output_fd) <
        0)
        return -1;
    /* The container's user owns it, or it could not open /dev/stdout. */
    if (plan->root)
        return fchown(keeper->output_fd, keeper->identity.uid, keeper->identity.gid);
    return open_stream(false, &launch->output_fds[OUTPUT_ERROR], &keeper->error_fd);
}

static void close_outputs(struct launch *launch)
{
    for (size_t i = 0; i < OUTPUT_STREAMS; i++)
        close_fd(&launch->output_fds[i]);
}

static int start_keeper(struct launch *launch, struct error *err)
{
    struct keeper *keeper = &launch->keeper;
    int ends[2];
    if (cgroup_find_home("/proc/self", &keeper->home, err) < 0)
        return -1;
    keeper->home_fd = open(keeper->home.path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (keeper->home_fd < 0)
        return fail_errno(err, "cannot open %s", keeper->home.path);
    if (open_outputs(launch) < 0 || socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return fail_errno(err, "cannot make the payload's pipes");
    launch->keeper_fd = ends[0];
    keeper->agent_fd = ends[1];

    /* An ignored SIGCHLD is inherited, and would lose us every exit status. */
    signal(SIGCHLD, SIG_DFL);
    launch->keeper_pid = keeper->starter->own_pid_namespace ? fork_into_pid_namespace() : fork();
    if (launch->keeper_pid == 0) {
        close_fd(&launch->keeper_fd);
        close_outputs(launch);
        keeper_run(keeper);
        _exit(0);
    }
    return launch->keeper_pid < 0 ? fail_errno(err, "cannot start the payload's keeper") : 0;
}

struct launch *launch_new(const struct launch_plan *plan, const sigset_t *signal_mask,
                          struct error *err)
{
    struct launch *launch = xcalloc(1, sizeof *launch);
    *launch = (struct launch){
        .keeper = {.plan = plan,
                   .starter = plan->root ? &crun_starter : &plain_starter,
                   .identity = identity_for_containers(),
                   .signal_mask = *signal_mask,
                   .home_fd = -1,
                   .agent_fd = -1,
                   .output_fd = -1,
                   .error_fd = -1,
                   .gate_fd = -1,
                   .payload_status = -1},
        .keeper_fd = -1,
        .output_fds = {-1, -1},
        .cgroup = {.fd = -1},
    };
    int result = start_keeper(launch, err);
    close_fd(&launch->keeper.agent_fd);
    close_fd(&launch->keeper.output_fd);
    close_fd(&launch->keeper.error_fd);
    if (result == 0)
        return launch;
    launch_free(launch);
    return NULL;
}

static int receive(struct launch *launch, struct keeper_message *message, struct error *err)
{
    if (TEMP_FAILURE_RETRY(recv(launch->keeper_fd, message, sizeof *message, 0)) != sizeof *message)
        return fail(err, "the payload's keeper process was killed; run it again");
    if (message->type != KEEPER_FAILED)
        return 0;
    *err = message->error;
    return -1;
}

int launch_wait_held(struct launch *launch, struct error *err)
{
    struct keeper_message message;
    if (receive(launch, &message, err) < 0)
        return -1;
    return cgroup_open(launch->keeper.home_fd, message.cgroup, &launch->cgroup, err);
}

void launch_release(struct launch *launch)
{
    send(launch->keeper_fd, "g", 1, MSG_NOSIGNAL);
}

int launch_wait_exit(struct launch *launch, int *status, struct error *err)
{
    struct keeper_message message;
    if (receive(launch, &message, err) < 0)
        return -1;
    *status = message.status;
    return 0;
}

int launch_explain_no_start(const struct launch *launch, const char *output, struct error *err)
{
    const char *program = launch->keeper.plan->command.items[0];
    if (strstr(output, strerror(ENOENT)))
        error_set(err, ERROR_NOT_FOUND, 0,
                  "cannot start %s: its interpreter or dynamic loader is not in the image; add it "
                  "to the image",
                  program);
    else if (strstr(output, strerror(ENOEXEC)))
        error_set(err, ERROR_CANNOT_START, 0,
                  "cannot start %s: it is not an x86-64 program or a script with a #! line; check "
                  "how it was built",
                  program);
    else
        error_set(err, ERROR_CANNOT_START, 0, "cannot start %s: %.*s; check the entrypoint",
                  program, (int)strcspn(output, "\n"), *output ? output : "it ended before it ran");
    return -1;
}

const struct cgroup *launch_cgroup(const struct launch *launch)
{
    return &launch->cgroup;
}

const char *launch_runtime(const struct launch *launch)
{
    return launch->keeper.starter->runtime;
}

int launch_output_fd(const struct launch *launch, enum output_stream stream)
{
    return launch->output_fds[stream];
}

int launch_event_fd(const struct launch *launch)
{
    return launch->keeper_fd;
}

void launch_free(struct launch *launch)
{
    if (!launch)
        return;
    close_fd(&launch->keeper_fd);
    if (launch->keeper_pid > 0)
        TEMP_FAILURE_RETRY(waitpid(launch->keeper_pid, NULL, 0));
    /* Normally gone already; but the keeper can be killed too. */
    cgroup_destroy(&launch->cgroup);
    close_outputs(launch);
    close_fd(&launch->keeper.home_fd);
    cgroup_home_free(&launch->keeper.home);
    free(launch);
}
