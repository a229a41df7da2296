#include "cli/starting.h"

#include "base/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const struct argp_option starting_options[] = {
    {"env", 'e', "NAME[=VALUE]", 0, "Set a variable; a bare NAME passes on your own value", 0},
    {"workdir", 'w', "DIR", 0, "Start in this directory", 0},
    {"cpus", KEY_CPUS, "LIST", 0, "Run on the CPUs with these numbers, such as 0-3,8", 0},
    {0},
};

static const struct argp_option container_options[] = {
    {"entrypoint", KEY_ENTRYPOINT, "PROGRAM", 0,
     "Run this instead of the image's entrypoint and command", 0},
    {"mount", KEY_MOUNT, "SRC[:DST][:rw]", 0,
     "Show a host path in the container, read-only unless :rw, or :scratch to throw the writes "
     "away",
     0},
    {"input", KEY_INPUT, "DIR", 0, "Start in a writable view of DIR; the writes are thrown away",
     0},
    {"runtime", KEY_RUNTIME, "NAME", 0,
     "crun, runc, podman, charliecloud, apptainer or singularity", 0},
    {"gpu", KEY_GPU, NULL, 0, "Give it the node's GPUs", 0},
    {0},
};

static const struct argp_option progress_options[] = {
    {"progress", KEY_PROGRESS, "REGEX", 0,
     "Forecast by lines of output: by the number in their first group, or by their count", 0},
    {"total", KEY_TOTAL, "N", 0, "Where that progress ends", 0},
    {0},
};

static int set_payload(int key, const char *value, struct starting *starting, struct error *err)
{
    if (key == 'w')
        starting->request.workdir = value;
    else if (key == 'e' && (!*value || *value == '='))
        return fail_input(err, "--env has no name; write it as NAME=VALUE");
    else if (key == 'e')
        strings_add(&starting->request.environment, value);
    else if (!cpu_list_parse(value, &starting->plan.cpus))
        return fail_input(err, "--cpus %s: list CPUs by their numbers, such as 0-3,8", value);
    return 0;
}

static error_t parse_starting(int key, char *value, struct argp_state *state)
{
    struct starting *starting = state->input;
    if (key != 'e' && key != 'w' && key != KEY_CPUS)
        return ARGP_ERR_UNKNOWN;
    return set_payload(key, value, starting, starting->arguments->err) < 0 ? EINVAL : 0;
}

static error_t parse_container(int key, char *value, struct argp_state *state)
{
    struct starting *starting = state->input;
    if (key == ARGP_KEY_INIT)
        state->child_inputs[0] = &starting->pulling;
    else if (key == KEY_ENTRYPOINT)
        starting->request.entrypoint = value;
    else if (key == KEY_MOUNT)
        strings_add(&starting->request.mounts, value);
    else if (key == KEY_INPUT)
        starting->request.input = value;
    else if (key == KEY_RUNTIME)
        override_setting(&starting->arguments->settings->runtime, value);
    else if (key == KEY_GPU)
        starting->request.gpu = starting->arguments->wants_gpu = true;
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

static error_t parse_progress(int key, char *value, struct argp_state *state)
{
    struct starting *starting = state->input;
    char *end = NULL;
    if (key == KEY_PROGRESS) {
        starting->pace.pattern = value;
        return 0;
    }
    if (key != KEY_TOTAL)
        return ARGP_ERR_UNKNOWN;
    starting->pace.total = strtod(value, &end);
    if (!*end && isfinite(starting->pace.total) && starting->pace.total > 0)
        return 0;
    error_set(starting->arguments->err, ERROR_BAD_INPUT, 0,
              "--total %s: give a number above zero, such as 5000 or 1e6", value);
    return EINVAL;
}

const struct argp starting_argp = {.options = starting_options, .parser = parse_starting};
const struct argp progress_argp = {.options = progress_options, .parser = parse_progress};
const struct argp container_argp = {.options = container_options,
                                    .parser = parse_container,
                                    .children =
                                        (const struct argp_child[]){{.argp = &pulling_argp}, {0}}};

void starting_init(struct starting *starting, struct arguments *arguments)
{
    *starting = (struct starting){.arguments = arguments,
                                  .request.launcher = launcher_detect(),
                                  .pulling = pulling_new(arguments, PULL_MISSING)};
}

void starting_free(struct starting *starting)
{
    plan_request_free(&starting->request);
    plan_free(&starting->plan);
    image_free(&starting->image);
    pace_free(&starting->pace);
}

static bool mounts_here(const struct plan_request *request, const char *here)
{
    AUTO_FREE char *by_name = xformat("%s:", here);
    for (size_t i = 0; i < request->mounts.count; i++)
        if (text_ends_with(request->mounts.items[i], ":rw") &&
            (text_after(request->mounts.items[i], by_name) ||
             text_after(request->mounts.items[i], ".:")))
            return true;
    return false;
}

/* Apptainer starts a SIF file in the current directory, so its users expect their input there. */
int starting_check_container(struct starting *starting, struct error *err)
{
    const struct image_options *pulling = &starting->pulling.options;
    bool sif = image_is_sif(starting->arguments->operand);
    AUTO_FREE char *here = getcwd(NULL, 0);
    if (!text_is(pulling->platform.os, "linux") ||
        !text_is(pulling->platform.architecture, "amd64"))
        return fail_input(err,
                          "--platform: only linux/amd64 can be sampled; \"pull\" fetches others");
    if (sif && !starting->request.input && here && !text_is(here, "/") &&
        !mounts_here(&starting->request, here))
        starting->request.input = ".";
    if (plan_mounts(&starting->request, &starting->plan, err) < 0)
        return -1;
    return runtime_find(starting->arguments->settings->runtime, sif, &starting->plan.runtime, err);
}

int starting_open_container(struct starting *starting, struct error *err)
{
    if (image_open(starting->arguments->operand, &starting->pulling.options, &starting->image,
                   err) < 0)
        return -1;
    return plan_container(&starting->request, &starting->image, &starting->plan, err);
}

/* A mount's place in the container is its path as typed, if that was a full one. */
static char *full_path(const char *path)
{
    char *real = path[0] == '/' ? NULL : realpath(path, NULL);
    return real ? real : xstrdup(path);
}

void starting_recipe(const struct starting *starting, bool with_values, struct recipe *recipe)
{
    const struct plan_request *request = &starting->request;
    *recipe = (struct recipe){.directory = getcwd(NULL, 0),
                              .entrypoint = xstrdup(request->entrypoint),
                              .input = request->input ? full_path(request->input) : NULL,
                              .workdir = xstrdup(request->workdir),
                              .gpu = request->gpu,
                              .plain_http = starting->pulling.options.plain_http};
    strings_add_all(&recipe->arguments, &request->arguments);
    for (size_t i = 0; i < request->environment.count; i++) {
        const char *variable = request->environment.items[i];
        strings_take(&recipe->variables,
                     xstrndup(variable, strcspn(variable, with_values ? "" : "=")));
    }
    for (size_t i = 0; i < request->mounts.count; i++) {
        const char *mount = request->mounts.items[i];
        AUTO_FREE char *source = xstrndup(mount, strcspn(mount, ":"));
        AUTO_FREE char *full = full_path(source);
        strings_take(&recipe->mounts, xformat("%s%s", full, mount + strlen(source)));
    }
}
