#include "cli/session.h"

#include "base/text.h"
#include "probe/devices.h"

#include <math.h>
#include <unistd.h>

static const struct argp_option options[] = {
    {"full", KEY_FULL, NULL, 0, "Do not stop early; let it finish, or reach --duration if given",
     0},
    {"entrypoint", KEY_ENTRYPOINT, "PROGRAM", 0,
     "Run this instead of the image's entrypoint and command", 0},
    {"mount", KEY_MOUNT, "SRC[:DST][:rw]", 0,
     "Show a host path in the container, read-only unless :rw", 0},
    {"input", KEY_INPUT, "DIR", 0, "Start in a writable view of DIR; the writes are thrown away",
     0},
    {"runtime", KEY_RUNTIME, "NAME", 0,
     "crun, runc, podman, charliecloud, apptainer or singularity", 0},
    {"gpu", KEY_GPU, NULL, 0, "Give it the node's GPUs", 0},
    {0},
};

static error_t parse(int key, char *value, struct argp_state *state)
{
    struct session *session = state->input;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = session;
        state->child_inputs[1] = &session->pulling;
        return 0;
    case KEY_FULL:
        session->full = true;
        return 0;
    case KEY_ENTRYPOINT:
        session->request.entrypoint = value;
        return 0;
    case KEY_MOUNT:
        strings_add(&session->request.mounts, value);
        return 0;
    case KEY_INPUT:
        session->request.input = value;
        return 0;
    case KEY_RUNTIME:
        override_setting(&session->arguments.settings->runtime, value);
        return 0;
    case KEY_GPU:
        session->request.gpu = true;
        return 0;
    default:
        if (key != ARGP_KEY_ARG || !session->arguments.operand)
            return parse_common(key, value, state);
        strings_add(&session->request.arguments, value);
        return 0;
    }
}

static const struct argp argp = {
    .options = options,
    .parser = parse,
    .args_doc = "IMAGE [-- ARGUMENT...]",
    .doc =
        "Starts a container, samples it until the verdict is stable or 10 s are up, and stops it. "
        "Set-up and alternating phases extend the 10 s, up to 60 s.\v"
        "IMAGE is a registry reference, oci:DIR[:TAG], oci-archive:FILE, docker-archive:FILE, a "
        ".sif "
        "file, or a root directory starting with / or a dot. Arguments replace the image's "
        "command.",
    .children = (const struct argp_child[]){{.argp = &payload_argp}, {.argp = &pulling_argp}, {0}},
};

/* Apptainer starts a SIF file in the current directory, so its users expect their input there. */
static int choose_surroundings(struct session *session, struct error *err)
{
    const struct image_options *pulling = &session->pulling.options;
    bool sif = image_is_sif(session->arguments.operand);
    AUTO_FREE char *here = getcwd(NULL, 0);
    if (!text_is(pulling->platform.os, "linux") ||
        !text_is(pulling->platform.architecture, "amd64"))
        return fail_input(err,
                          "--platform: only linux/amd64 can be sampled; \"pull\" fetches others");
    if (sif && !session->request.input && here && !text_is(here, "/"))
        session->request.input = ".";
    if (plan_mounts(&session->request, &session->plan, err) < 0)
        return -1;
    return runtime_find(session->arguments.settings->runtime, sif, &session->plan.runtime, err);
}

static int run(int argc, char **argv, struct settings *settings, struct error *err)
{
    CLEANUP(image_free) struct image image = {0};
    CLEANUP(session_free) struct session session = session_new(settings, err);
    session.arguments.operand_name = "IMAGE";
    session.pulling = pulling_new(&session.arguments, PULL_MISSING);
    if (parse_arguments(&argp, argc, argv, &session.arguments) < 0 ||
        choose_surroundings(&session, err) < 0 || session_prepare(&session, err) < 0 ||
        image_open(session.arguments.operand, &session.pulling.options, &image, err) < 0 ||
        plan_container(&session.request, &image, &session.plan, err) < 0)
        return -1;
    session.idle_toolkit = session.request.gpu ? NULL : devices_gpu_toolkit(&image);
    session.probing.stop_when_stable = !session.full;
    session.probing.in_windows = session.full && !session.continuous;
    if (session.full && isnan(session.probing.duration))
        session.probing.duration = INFINITY;
    session.profile.subject.image = xstrdup(image.name);
    session.profile.subject.digest = xstrdup(image.digest);
    return session_run(&session, text_stream(&session.arguments), err);
}

const struct command run_command = {"run", "Profile a container image", run, true};
