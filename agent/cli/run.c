#include "cli/session.h"

#include "base/text.h"
#include "probe/devices.h"

#include <math.h>

static const struct argp_option options[] = {
    {"full", KEY_FULL, NULL, 0, "Do not stop early; let it finish, or reach --duration if given",
     0},
    {0},
};

static error_t parse(int key, char *value, struct argp_state *state)
{
    struct session *session = state->input;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = session;
        state->child_inputs[1] = &session->starting;
        return 0;
    case KEY_FULL:
        session->full = true;
        return 0;
    default:
        if (key != ARGP_KEY_ARG || !session->arguments.operand)
            return parse_common(key, value, state);
        strings_add(&session->starting.request.arguments, value);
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
    .children =
        (const struct argp_child[]){{.argp = &payload_argp}, {.argp = &container_argp}, {0}},
};

static int run(int argc, char **argv, struct settings *settings, struct error *err)
{
    CLEANUP(session_free) struct session session;
    struct starting *starting = &session.starting;
    session_init(&session, settings, err);
    session.arguments.operand_name = "IMAGE";
    if (parse_arguments(&argp, argc, argv, &session.arguments) < 0)
        return -1;
    if (remote_is_wanted(&session.arguments))
        return session_run_remotely(&session, true, text_stream(&session.arguments), err);
    if (starting_check_container(starting, err) < 0 || session_prepare(&session, err) < 0 ||
        starting_open_container(starting, err) < 0)
        return -1;
    session.idle_toolkit = starting->request.gpu ? NULL : devices_gpu_toolkit(&starting->image);
    session.probing.stop_when_stable = !session.full;
    session.probing.in_windows = session.full && !session.continuous;
    if (session.full && isnan(session.probing.duration))
        session.probing.duration = INFINITY;
    session.profile.subject.image = xstrdup(starting->image.name);
    session.profile.subject.digest = xstrdup(starting->image.digest);
    return session_run(&session, text_stream(&session.arguments), err);
}

const struct command run_command = {"run", "Profile a container image", run, true};
