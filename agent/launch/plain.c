/* Starts a plain command, as the caller and in the caller's process group. */
#include "launch/keeper.h"

#include "base/alloc.h"

#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

/* Returns only on failure. */
static void become_payload(const struct keeper *keeper, int gate, struct error *err)
{
    const struct launch_plan *plan = keeper->plan;
    const char *program = plan->command.items[0];
    char go = 0;
    close(keeper->agent_fd);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (read(gate, &go, 1) != 1)
        _exit(1);
    if (plan->workdir && chdir(plan->workdir) < 0) {
        error_set(err, ERROR_FAILURE, errno, "cannot enter %s", plan->workdir);
        error_suffix(err, "check --workdir");
        return;
    }
    if (plan->output_to_stderr)
        dup2(STDERR_FILENO, STDOUT_FILENO);
    if (plan->watch_output) {
        dup2(keeper->output_fd, STDOUT_FILENO);
        dup2(keeper->error_fd, STDERR_FILENO);
    }
    sigprocmask(SIG_SETMASK, &keeper->signal_mask, NULL);
    environ = plan->environment.items;
    execvp(program, plan->command.items);

    bool missing = errno == ENOENT;
    error_set(err, missing ? ERROR_NOT_FOUND : ERROR_CANNOT_START, errno, "cannot start %s",
              program);
    error_suffix(err, missing ? "check its name, and that PATH under sudo has it"
                              : "check that it is an executable program");
}

static int hold(struct keeper *keeper, struct error *err)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return fail_errno(err, "cannot make the payload's gate");
    keeper->gate_fd = ends[0];
    AUTO_CLOSE int gate = ends[1];
    keeper->payload = fork();
    if (keeper->payload == 0) {
        close_fd(&keeper->gate_fd);
        become_payload(keeper, gate, err);
        send(gate, err, sizeof *err, MSG_NOSIGNAL);
        _exit(1);
    }
    return keeper->payload < 0 ? fail_errno(err, "cannot fork the payload") : 0;
}

/* The gate closes on a successful exec, and carries the error otherwise. */
static int release(struct keeper *keeper, struct error *err)
{
    send(keeper->gate_fd, "g", 1, MSG_NOSIGNAL);
    return recv(keeper->gate_fd, err, sizeof *err, 0) == sizeof *err ? -1 : 0;
}

const struct starter plain_starter = {.hold = hold, .release = release};
