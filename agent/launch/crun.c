/* Starts a container with crun: "create" leaves it held, and "start" releases it. */
#include "launch/keeper.h"

#include "base/files.h"
#include "base/text.h"
#include "launch/spec.h"
#include "launch/stage.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LOG_FILE STAGE_RUNTIME "/log"
#define PID_FILE STAGE_RUNTIME "/pid"
#define MAX_LOG_BYTES ((size_t)1 << 20)

char *launch_find_runtime(struct error *err)
{
    char *path = program_find("crun");
    if (!path)
        error_set(
            err, ERROR_FAILURE, 0,
            "crun is not installed; install it with \"apt install crun\" or \"dnf install crun\"");
    return path;
}

static void become_crun(const struct keeper *keeper, const char *verb)
{
    struct error err;
    if (keeper->output_fd >= 0) {
        dup2(keeper->output_fd, STDOUT_FILENO);
        dup2(keeper->output_fd, STDERR_FILENO);
    }
    /* A file or pipe on standard input is the payload's; a terminal is not. */
    if (isatty(STDIN_FILENO))
        dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    if (chdir(STAGE_RUNTIME) < 0 || identity_become(&keeper->identity, &err) < 0)
        return;
    sigprocmask(SIG_SETMASK, &keeper->signal_mask, NULL);

    /* The cgroup is ours to make, so that the payload stays within the caller's limits. */
    const char *arguments[] = {"crun",
                               "--root=" STAGE_RUNTIME "/state",
                               "--log=" LOG_FILE,
                               "--log-format=json",
                               "--cgroup-manager=disabled",
                               verb,
                               "payload",
                               NULL,
                               NULL};
    if (text_is(verb, "create")) {
        arguments[6] = "--pid-file=" PID_FILE;
        arguments[7] = "payload";
    }
    execve(keeper->runtime, (char *const *)arguments, (char *const[]){NULL});
}

/* The message of the log's last line. */
static char *last_complaint(void)
{
    CLEANUP(buffer_free) struct buffer log = {0};
    struct error ignored;
    char *message = NULL;
    file_read(AT_FDCWD, LOG_FILE, MAX_LOG_BYTES, &log, &ignored);
    for (char *rest = log.data, *line; (line = strsep(&rest, "\n"));) {
        AUTO_JSON json_object *entry = NULL;
        if (json_parse(line, strlen(line), &entry, &ignored) == 0 && json_string(entry, "msg")) {
            free(message);
            message = xstrdup(json_string(entry, "msg"));
        }
    }
    return message;
}

static int explain_failure(const struct keeper *keeper, struct error *err)
{
    const char *program = keeper->plan->command.items[0];
    AUTO_FREE char *why = last_complaint();
    if (!why)
        return fail(err, "%s failed without saying why; check that %s can run it", keeper->runtime,
                    keeper->identity.name);
    if (strstr(why, "executable file") && strstr(why, "not found"))
        error_set(err, ERROR_NOT_FOUND, 0,
                  "cannot start %s: the image has no such program; name one that it has with "
                  "--entrypoint",
                  program);
    else if (strstr(why, "open executable"))
        error_set(err, ERROR_CANNOT_START, 0,
                  "cannot start %s: it is not an executable file; fix its mode in the image, or "
                  "name another program with --entrypoint",
                  program);
    else
        return fail(err,
                    "crun cannot start the container: %s; \"easey-probe doctor\" checks the host",
                    why);
    return -1;
}

static int run_crun(struct keeper *keeper, const char *verb, struct error *err)
{
    int status = 0;
    pid_t pid = fork();
    if (pid == 0) {
        become_crun(keeper, verb);
        _exit(1);
    }
    if (pid < 0)
        return fail_errno(err, "cannot fork crun");
    if (keeper_wait(keeper, pid, &status, err) < 0)
        return -1;
    return status == 0 ? 0 : explain_failure(keeper, err);
}

static int write_spec(const struct keeper *keeper, struct error *err)
{
    /* Not through json_write: arguments that are not UTF-8 must reach the payload as they are. */
    AUTO_JSON json_object *spec = spec_new(keeper->plan, &keeper->identity);
    const char *path = STAGE_RUNTIME "/config.json";
    if (file_replace(path, json_object_to_json_string(spec), err) < 0)
        return -1;
    if (chown(path, keeper->identity.uid, keeper->identity.gid) < 0)
        return fail_errno(err, "cannot hand over %s", path);
    return 0;
}

static int hold(struct keeper *keeper, struct error *err)
{
    /* Away from the terminal, which the container could otherwise type on. */
    setsid();
    keeper->runtime = launch_find_runtime(err);
    if (!keeper->runtime)
        return -1;
    CLEANUP(buffer_free) struct buffer pid = {0};
    if (stage_build(keeper, err) < 0 || write_spec(keeper, err) < 0 ||
        run_crun(keeper, "create", err) < 0 || file_read(AT_FDCWD, PID_FILE, 32, &pid, err) < 0)
        return -1;
    keeper->payload = (pid_t)strtol(pid.data, NULL, 10);
    return keeper->payload > 1 ? 0 : fail(err, "crun did not say which process it made");
}

static int release(struct keeper *keeper, struct error *err)
{
    return run_crun(keeper, "start", err);
}

const struct starter crun_starter = {"crun", true, hold, release};
