#include "cli/session.h"

#include "base/text.h"
#include "report/terminal.h"

#include <math.h>

static const struct argp_option options[] = {
    {"full", KEY_FULL, NULL, 0, "Do not stop early; let it finish, or reach --duration if given",
     0},
    {"entrypoint", KEY_ENTRYPOINT, "PROGRAM", 0,
     "Run this instead of the image's entrypoint and command", 0},
    {"mount", KEY_MOUNT, "SRC[:DST][:rw]", 0,
     "Show a host path in the container, read-only unless :rw", 0},
    {"input", KEY_INPUT, "DIR", 0, "Start in a writable view of DIR; the writes are thrown away",
     0},
    {"pull", KEY_PULL, "WHEN", 0, "Ask the registry: missing (default), always or never", 0},
    PLAIN_HTTP_OPTION,
    {0},
};

static error_t parse_pull(const char *value, struct argp_state *state)
{
    static const char *const names[] = {
        [PULL_MISSING] = "missing", [PULL_ALWAYS] = "always", [PULL_NEVER] = "never"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (text_is(value, names[i])) {
            ((struct session *)state->input)->pulling.pull = (enum pull_policy)i;
            return 0;
        }
    }
    return reject(state, "--pull %s: use missing, always or never", value);
}

static error_t parse(int key, char *value, struct argp_state *state)
{
    struct session *session = state->input;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = session;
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
    case KEY_PULL:
        return parse_pull(value, state);
    case KEY_PLAIN_HTTP:
        session->pulling.plain_http = true;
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
        "IMAGE is a registry reference, oci:DIR[:TAG], or a root directory starting with / or a "
        "dot. "
        "Arguments replace the image's command.",
    .children = (const struct argp_child[]){{.argp = &session_argp}, {0}},
};

static int run(int argc, char **argv, struct settings *settings, struct error *err)
{
    CLEANUP(image_free) struct image image = {0};
    CLEANUP(session_free) struct session session = session_new(settings, err);
    session.arguments.operand_name = "IMAGE";
    session.pulling = (struct image_options){.cache = settings->cache, .progress = progress_show};
    if (parse_arguments(&argp, argc, argv, &session.arguments) < 0 ||
        plan_mounts(&session.request, &session.plan, err) < 0 ||
        session_prepare(&session, err) < 0 ||
        image_open(session.arguments.operand, &session.pulling, &image, err) < 0 ||
        plan_container(&session.request, &image, &session.plan, err) < 0)
        return -1;
    session.probing.stop_when_stable = !session.full;
    session.probing.in_windows = session.full && !session.continuous;
    if (session.full && isnan(session.probing.duration))
        session.probing.duration = INFINITY;
    session.profile.subject.image = xstrdup(image.name);
    session.profile.subject.digest = xstrdup(image.digest);
    return session_run(&session, text_stream(&session.arguments), err);
}

const struct command run_command = {"run", "Profile a container image", run, true};
