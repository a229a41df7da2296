#include "cli/starting.h"

#include "base/files.h"
#include "base/program.h"
#include "base/text.h"
#include "probe/payload.h"

#include <math.h>
#include <unistd.h>

struct launch_arguments {
    struct arguments common;
    struct starting starting;
};

static error_t parse(int key, char *value, struct argp_state *state)
{
    struct launch_arguments *arguments = state->input;
    if (key == ARGP_KEY_INIT)
        state->child_inputs[0] = state->child_inputs[1] = &arguments->starting;
    if (key == KEY_TERMINAL)
        arguments->starting.plan.watch_output = true;
    else if (key == ARGP_KEY_ARG && arguments->common.operand)
        strings_add(&arguments->starting.request.arguments, value);
    else
        return parse_common(key, value, state);
    return 0;
}

static const struct argp argp = {
    .options =
        (const struct argp_option[]){
            {"terminal", KEY_TERMINAL, NULL, 0,
             "Give it a terminal, so that it does not hold back its output", 0},
            {0}},
    .parser = parse,
    .args_doc = "IMAGE [-- ARGUMENT...]",
    .doc = "Runs a container to its end as \"run\" would start it, with no sampling and no report. "
           "Its "
           "output goes to standard output.",
    .children =
        (const struct argp_child[]){{.argp = &starting_argp}, {.argp = &container_argp}, {0}},
};

static void relay(void *context __attribute__((unused)),
                  enum output_stream stream __attribute__((unused)), const char *data, size_t size)
{
    fd_write_all(STDOUT_FILENO, data, size);
}

/* A signal is passed on with no deadline, since the payload may be writing a checkpoint. */
static int see_through(struct payload *payload, struct error *err)
{
    int status = 0;
    if (payload_open(payload, err) < 0 || launch_wait_held(payload->launch, err) < 0 ||
        launch_release(payload->launch, err) < 0)
        return -1;
    for (unsigned events = 0, signals = 0; !(events & PAYLOAD_EXITED);) {
        events = payload_wait(payload, INFINITY, -1);
        if (events & PAYLOAD_INTERRUPTED)
            scope_signal(launch_scope(payload->launch),
                         payload->interrupt == SIGINT && signals++ ? SIGKILL : payload->interrupt);
    }
    if (launch_wait_exit(payload->launch, &status, err) < 0)
        return -1;
    payload_stop(payload);
    return exit_code_of(status);
}

static int launch(struct starting *starting, struct error *err)
{
    struct payload payload = {.plan = &starting->plan, .on_output = relay, .takes_warnings = true};
    if (starting_check_container(starting, err) < 0 || starting_open_container(starting, err) < 0)
        return -1;
    int status = see_through(&payload, err);
    payload_close(&payload);
    return status;
}

static int run(int argc, char **argv, struct settings *settings, struct error *err)
{
    struct launch_arguments arguments = {
        .common = {.settings = settings, .err = err, .operand_name = "IMAGE"}};
    starting_init(&arguments.starting, &arguments.common);
    int result = parse_arguments(&argp, argc, argv, &arguments.common) < 0
                     ? -1
                     : launch(&arguments.starting, err);
    starting_free(&arguments.starting);
    return result;
}

const struct command launch_command = {"launch", "Run a container to its end, without sampling",
                                       run, true};
