#include "cli/session.h"

#include "base/text.h"
#include "easey/phases.h"
#include "host/job.h"
#include "host/process.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

struct attach_arguments {
    struct session session;
    int key;
    const char *value;
};

static const struct argp_option options[] = {
    {"pid", KEY_PID, "N", 0, "A process and its descendants", 0},
    {"cgroup", KEY_CGROUP, "PATH", 0, "A cgroup of v1 or v2, and those beneath it", 0},
    {"container", KEY_CONTAINER, "ID", 0,
     "A container of Podman or Docker, or any with its id in a cgroup's name", 0},
    {"job", KEY_JOB, "ID", 0, "The steps of a Slurm job on this node", 0},
    {0},
};

static error_t parse(int key, char *value, struct argp_state *state)
{
    struct attach_arguments *arguments = state->input;
    bool names_it = key == KEY_PID || key == KEY_CGROUP || key == KEY_CONTAINER || key == KEY_JOB;
    if (key == ARGP_KEY_INIT)
        state->child_inputs[0] = &arguments->session;
    if ((names_it && arguments->key) || (key == ARGP_KEY_END && !arguments->key))
        return reject(state, "give one of --pid, --cgroup, --container and --job");
    if (!names_it)
        return parse_common(key, value, state);
    arguments->key = key;
    arguments->value = value;
    return 0;
}

static const struct argp argp = {
    .options = options,
    .parser = parse,
    .doc = "Samples what is already running, for 10 s or --duration, and never signals it.",
    .children = (const struct argp_child[]){{.argp = &sampling_argp}, {0}},
};

static int find_job(const char *id, struct scope *scope, struct error *err)
{
    AUTO_FREE char *cgroup = *id && !strpbrk(id, "/.")
                                 ? job_find_cgroup("/proc", &(struct job_name){id, NULL, NULL})
                                 : NULL;
    if (!cgroup)
        return fail_input(
            err, "job %s has no cgroup on this node; run this where \"squeue\" says that it runs",
            id);
    return job_scope(cgroup, scope, err);
}

static int find_scope(const struct attach_arguments *arguments, struct scope *scope,
                      struct error *err)
{
    if (arguments->key == KEY_JOB)
        return find_job(arguments->value, scope, err);
    if (arguments->key == KEY_CGROUP)
        return scope_of_cgroup(arguments->value, scope, err);
    if (arguments->key == KEY_CONTAINER)
        return scope_of_container(arguments->value, scope, err);
    char *end = NULL;
    long pid = strtol(arguments->value, &end, 10);
    if (*end || pid < 1 || pid > INT_MAX)
        return fail_input(err, "--pid %s: give a process's number, as \"ps\" shows it",
                          arguments->value);
    return scope_of_process((pid_t)pid, scope, err);
}

static int attach(struct attach_arguments *arguments, struct error *err)
{
    struct session *session = &arguments->session;
    CLEANUP(scope_free) struct scope scope = NO_SCOPE;
    if (find_scope(arguments, &scope, err) < 0 || session_prepare(session, err) < 0)
        return -1;
    process_read_words(scope.of_job ? scope_busiest(&scope) : scope_any_member(&scope), "cmdline",
                       &session->starting.plan.command);
    if (scope.of_job)
        session->profile.subject.job = xstrdup(arguments->value);
    if (isnan(session->probing.duration))
        session->probing.duration = DEFAULT_SECONDS;
    session->joined = &scope;
    return session_run(session, text_stream(&session->arguments), err);
}

static int run(int argc, char **argv, struct settings *settings, struct error *err)
{
    struct attach_arguments arguments = {.key = 0};
    session_init(&arguments.session, settings, err);
    int result = parse_arguments(&argp, argc, argv, &arguments.session.arguments) < 0
                     ? -1
                     : attach(&arguments, err);
    session_free(&arguments.session);
    return result;
}

const struct command attach_command = {"attach", "Profile what is already running", run, false};
