#include "cli/cli.h"

#include "report/text.h"
#include "store/store.h"

static const struct argp argp = {
    .options = (const struct argp_option[]){JSON_OPTION, {0}},
    .parser = parse_common,
    .args_doc = "PROFILE",
    .doc = "Shows the report of an earlier run. PROFILE is a file or a stored id.",
};

static int run(int argc, char **argv, struct settings *settings, struct error *err)
{
    struct arguments arguments = {.settings = settings, .err = err, .operand_name = "PROFILE"};
    CLEANUP(profile_free) struct profile profile = {0};
    if (parse_arguments(&argp, argc, argv, &arguments) < 0 ||
        store_load_profile(settings, arguments.operand, &profile, err) < 0)
        return -1;
    report_profile(text_stream(&arguments), &profile);
    return output_record(arguments.json, &profile_record, &profile, err);
}

const struct command report_command = {"report", "Show a stored profile", run, false};
