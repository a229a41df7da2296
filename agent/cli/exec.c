#include "cli/session.h"

#include "base/text.h"

#include <math.h>

static error_t parse(int key, char *value, struct argp_state *state)
{
    struct session *session = state->input;
    if (key == ARGP_KEY_INIT)
        state->child_inputs[0] = session;
    if (key == KEY_UNTIL_STABLE) {
        session->probing.stop_when_stable = true;
        return 0;
    }
    if (key != ARGP_KEY_ARG)
        return parse_common(key, value, state);
    /* All that follows the command's name is the command's own. */
    session->arguments.operand = value;
    strings_add(&session->starting.request.arguments, value);
    while (state->next < state->argc)
        strings_add(&session->starting.request.arguments, state->argv[state->next++]);
    return 0;
}

static const struct argp argp = {
    .options =
        (const struct argp_option[]){{"until-stable", KEY_UNTIL_STABLE, NULL, 0,
                                      "Stop it as \"run\" would: once the verdict is stable", 0},
                                     {0}},
    .parser = parse,
    .args_doc = "-- COMMAND [ARGUMENT...]",
    .doc = "Runs a command to its end, or for --duration, and reports on standard error.",
    .children = (const struct argp_child[]){{.argp = &payload_argp}, {0}},
};

static int run(int argc, char **argv, struct settings *settings, struct error *err)
{
    CLEANUP(session_free) struct session session;
    session_init(&session, settings, err);
    session.arguments.operand_name = "COMMAND";
    if (parse_arguments(&argp, argc, argv, &session.arguments) < 0)
        return -1;
    if (remote_is_wanted(&session.arguments))
        return session_run_remotely(&session, false, stderr, err);
    if (session_prepare(&session, err) < 0)
        return -1;
    if (isnan(session.probing.duration) && !session.probing.stop_when_stable) {
        session.probing.duration = INFINITY;
        session.probing.in_windows = !session.continuous;
    }
    plan_command(&session.starting.request, &session.starting.plan);
    AUTO_FREE char *better = launcher_rewrite(&session.starting.plan.command);
    if (better) {
        strings_take(&session.profile.warnings,
                     xformat("This sees only srun, since Slurm starts the tasks elsewhere. Run: %s",
                             better));
        print_warning(session.profile.warnings.items[0]);
    }
    session.starting.plan.output_to_stderr = text_is(session.arguments.json, "-");
    return session_run(&session, stderr, err);
}

const struct command exec_command = {"exec", "Profile a plain command", run, true};
