#include "base/text.h"
#include "cli/cli.h"
#include "report/terminal.h"
#include "slurm/hooks.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const struct command *const commands[] = {
    &run_command,     &exec_command,    &attach_command,    &report_command,  &recommend_command,
    &sweep_command,   &export_command,  &submit_command,    &slurm_command,   &history_command,
    &compare_command, &qualify_command, &calibrate_command, &targets_command, &tunlets_command,
    &launch_command,  &pull_command,    &images_command,    &train_command,   &schema_command,
    &doctor_command,
};

static void print_usage(FILE *out)
{
    fputs("Usage: easey-probe COMMAND [OPTION...]\n"
          "Says what limits a container, and which kind of node to run it on.\n\n",
          out);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        fprintf(out, "  %-11s%s\n", commands[i]->name, commands[i]->summary);
    fputs("\n\"easey-probe COMMAND --help\" lists a command's options.\n", out);
}

static int status_for(const struct command *command, enum error_kind kind)
{
    if (!command->runs_payload)
        return kind == ERROR_BAD_INPUT ? EXIT_USAGE : EXIT_FAILURE;
    if (kind == ERROR_NOT_FOUND)
        return EXIT_NOT_FOUND;
    return kind == ERROR_CANNOT_START ? EXIT_CANNOT_START : EXIT_OWN_ERROR;
}

static int dispatch(const struct command *command, int argc, char **argv)
{
    struct error err;
    CLEANUP(settings_free) struct settings settings = {0};
    AUTO_FREE char *name = xformat("easey-probe %s", command->name);
    argv[0] = name;
    argp_err_exit_status = status_for(command, ERROR_BAD_INPUT);
    int status =
        settings_load(&settings, &err) < 0 ? -1 : command->run(argc, argv, &settings, &err);
    if (status >= 0 && fflush(stdout) != 0)
        status = fail_errno(&err, "cannot write to standard output");
    if (status >= 0)
        return status;
    progress_clear();
    fflush(stdout);
    print_line(stderr, "easey-probe: %s", err.text);
    return status_for(command, err.kind);
}

static void on_broken_pipe(int signal_number __attribute__((unused)))
{
}

static void prepare_process(void)
{
    /* A closed standard stream would be taken by the next file that we open. */
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) < 0)
            abort();
    /* A closed pipe must not cost the profile. A handler, unlike SIG_IGN, ends at the payload's
     * exec. */
    if (signal(SIGPIPE, on_broken_pipe) == SIG_IGN)
        signal(SIGPIPE, SIG_IGN);
}

int main(int argc, char **argv)
{
    prepare_process();
    const char *name = argc > 1 ? argv[1] : NULL;
    /* A hook that failed would drain its node, so nothing that can fail comes before it. */
    const char *action = text_is(name, "slurm") && argc > 2 ? argv[2] : NULL;
    if (text_is(action, "prolog") || text_is(action, "epilog")) {
        (text_is(action, "prolog") ? hook_prolog : hook_epilog)();
        return EXIT_SUCCESS;
    }
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (text_is(name, commands[i]->name))
            return dispatch(commands[i], argc - 1, argv + 1);
    if (text_is(name, "--version")) {
        puts("easey-probe " EASEY_VERSION);
        return EXIT_SUCCESS;
    }
    if (text_is(name, "--help") || text_is(name, "-h") || text_is(name, "help")) {
        print_usage(stdout);
        return EXIT_SUCCESS;
    }
    if (name)
        print_line(stderr, "easey-probe: there is no command \"%s\"; see \"easey-probe --help\"",
                   name);
    else
        print_usage(stderr);
    return EXIT_USAGE;
}
