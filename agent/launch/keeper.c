#include "launch/keeper.h"

#include "base/alloc.h"

#include <poll.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static void tell_agent(const struct keeper *keeper, const struct keeper_message *message)
{
    send(keeper->agent_fd, message, sizeof *message, MSG_NOSIGNAL);
}

/* Reaps every child that has ended, orphans included. True if `wanted` was one. */
static bool reap(struct keeper *keeper, pid_t wanted, int *wanted_status)
{
    struct signalfd_siginfo pending;
    bool found = false;
    int status = 0;
    while (read(keeper->children_fd, &pending, sizeof pending) > 0)
        continue;
    for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
        if (pid == keeper->payload)
            keeper->payload_status = status;
        if (pid == wanted) {
            *wanted_status = status;
            found = true;
        }
    }
    return found;
}

/* False if the agent has gone. */
static bool wait_for_children(const struct keeper *keeper)
{
    struct pollfd events[] = {{.fd = keeper->children_fd, .events = POLLIN},
                              {.fd = keeper->agent_fd, .events = POLLRDHUP}};
    poll(events, COUNT_OF(events), -1);
    return events[1].revents == 0;
}

int keeper_wait(struct keeper *keeper, pid_t helper, int *status, struct error *err)
{
    while (!reap(keeper, helper, status))
        if (!wait_for_children(keeper))
            return fail(err, "the probe has ended");
    return 0;
}

static int keep_payload(struct keeper *keeper, struct cgroup *cgroup, struct error *err)
{
    if (keeper->children_fd < 0 || prctl(PR_SET_CHILD_SUBREAPER, 1) < 0)
        return fail_errno(err, "cannot set up the payload's keeper");
    if (keeper->starter->hold(keeper, err) < 0)
        return -1;
    /* Out of the agent's process group, so that killing the group leaves us to clean up. */
    setsid();
    close_fd(&keeper->output_fd);
    close_fd(&keeper->error_fd);
    if (cgroup_create(keeper->home_fd, cgroup, err) < 0 ||
        cgroup_add(cgroup, keeper->payload, err) < 0)
        return -1;
    struct keeper_message held = {.type = KEEPER_HELD};
    memcpy(held.cgroup, cgroup->name, sizeof held.cgroup);
    tell_agent(keeper, &held);

    char go = 0;
    if (recv(keeper->agent_fd, &go, 1, 0) != 1)
        return 0;
    if (keeper->starter->release(keeper, err) < 0)
        return -1;
    if (keeper->payload_status < 0 &&
        keeper_wait(keeper, keeper->payload, &keeper->payload_status, err) < 0)
        return 0;
    tell_agent(keeper,
               &(struct keeper_message){.type = KEEPER_EXITED, .status = keeper->payload_status});
    /* The agent still reads the cgroup's figures. */
    while (wait_for_children(keeper))
        reap(keeper, 0, NULL);
    return 0;
}

void keeper_run(struct keeper *keeper)
{
    sigset_t signals;
    sigfillset(&signals);
    sigprocmask(SIG_SETMASK, &signals, NULL);
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    keeper->children_fd = signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC);
    /* Another name, so that "pkill -9 easey-probe" leaves us too. */
    prctl(PR_SET_NAME, "easey-keeper");

    struct cgroup cgroup = {.fd = -1};
    struct keeper_message failure = {.type = KEEPER_FAILED};
    if (keep_payload(keeper, &cgroup, &failure.error) < 0)
        tell_agent(keeper, &failure);

    cgroup_destroy(&cgroup);
    /* It may never have reached the cgroup. Not yet reaped, its id cannot be another's. */
    if (keeper->payload > 0 && keeper->payload_status < 0) {
        kill(keeper->payload, SIGKILL);
        waitpid(keeper->payload, NULL, 0);
    }
    /* The last of the cgroup's processes have left it, but may be a moment from being reapable. */
    while (waitpid(-1, NULL, WNOHANG) == 0 &&
           poll(&(struct pollfd){keeper->children_fd, POLLIN, 0}, 1, 100) > 0)
        reap(keeper, 0, NULL);
    reap(keeper, 0, NULL);
}
