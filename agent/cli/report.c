#include "cli/cli.h"

#include "report/text.h"
#include "slurm/find.h"

struct report_arguments {
    struct arguments common;
    char *job;
};

static error_t parse(int key, char *value, struct argp_state *state)
{
    struct report_arguments *arguments = state->input;
    if (key != KEY_JOB)
        return parse_common(key, value, state);
    if (arguments->common.operand)
        return reject(state, "give one profile or one --job");
    arguments->common.operand = arguments->job = xformat("job:%s", value);
    return 0;
}

static const struct argp argp = {
    .options =
        (const struct argp_option[]){
            {"job", KEY_JOB, "ID", 0, "The profile of this Slurm job", 0}, JSON_OPTION, {0}},
    .parser = parse,
    .args_doc = "PROFILE\n--job ID",
    .doc = "Shows the report of an earlier run. PROFILE is a file, a stored id, or job:ID.",
};

static int show(const struct arguments *arguments, struct error *err)
{
    CLEANUP(profile_free) struct profile profile = {0};
    if (find_profile(arguments->settings, arguments->operand, &profile, err) < 0)
        return -1;
    report_profile(text_stream(arguments), &profile);
    return output_record(arguments->json, &profile_record, &profile, err);
}

static int run(int argc, char **argv, struct settings *settings, struct error *err)
{
    struct report_arguments arguments = {
        .common = {.settings = settings, .err = err, .operand_name = "PROFILE"}};
    int result = parse_arguments(&argp, argc, argv, &arguments.common) < 0
                     ? -1
                     : show(&arguments.common, err);
    free_pointer(&arguments.job);
    return result;
}

const struct command report_command = {"report", "Show a stored profile", run, false};
