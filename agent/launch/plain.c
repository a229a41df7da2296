/* Starts a plain command, as the caller and in the caller's process group. */
#include "launch/keeper.h"

#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

/* Returns only on failure. */
static void become_payload(const struct keeper *keeper, struct error *err)
{
    const struct launch_plan *plan = keeper->plan;
    const char *program = plan->command.items[0];
    char go = 0;
    close(keeper->agent_fd);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (read(keeper->gate_fd, &go, 1) != 1)
        _exit(1);
    if (plan->workdir && chdir(plan->workdir) < 0) {
        error_set(err, ERROR_FAILURE, errno, "cannot enter %s", plan->workdir);
        error_suffix(err, "check --workdir");
        return;
    }
    if (plan->output_to_stderr)
        dup2(STDERR_FILENO, STDOUT_FILENO);
    if (plan->watch_output) {
        dup2(keeper->streams.theirs[OUTPUT_STANDARD], STDOUT_FILENO);
        dup2(keeper->streams.theirs[OUTPUT_ERROR], STDERR_FILENO);
    }
    sigprocmask(SIG_SETMASK, &keeper->signal_mask, NULL);
    environ = plan->environment.items;
    execvp(program, plan->command.items);

    bool missing = errno == ENOENT;
    error_set(err, missing ? ERROR_NOT_FOUND : ERROR_CANNOT_START, errno, "cannot start %s",
              program);
    error_suffix(err, missing ? "check its name, and that PATH has it (sudo sets its own)"
                              : "check that it is an executable program");
}

/* The gate closes on a successful exec, and carries the error otherwise. */
pid_t plain_start(struct keeper *keeper, struct error *err)
{
    pid_t pid = fork();
    if (pid == 0) {
        become_payload(keeper, err);
        send(keeper->gate_fd, err, sizeof *err, MSG_NOSIGNAL);
        _exit(1);
    }
    return pid < 0 ? fail_errno(err, "cannot fork the payload") : pid;
}
