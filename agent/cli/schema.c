#include "cli/cli.h"

#include "base/text.h"
#include "profile/schema.h"
#include "report/terminal.h"
#include "slurm/config.h"
#include "slurm/job_file.h"

#include <string.h>

static const struct record *const formats[] = {
    &profile_record, &target_record,   &deployment_advice_record,
    &sweep_record,   &batch_record,    &job_file_record,
    &policy_record,  &settings_record, &slurm_config_record,
    &model_record,   &libraries_record};

static error_t parse(int key, char *value, struct argp_state *state)
{
    return key == ARGP_KEY_END ? 0 : parse_common(key, value, state);
}

static const struct argp argp = {
    .options = (const struct argp_option[]){JSON_OPTION, {0}},
    .parser = parse,
    .args_doc = "[NAME]",
    .doc = "Prints the JSON Schema of one of our formats, or lists their names.",
};

static int run(int argc, char **argv, struct settings *settings, struct error *err)
{
    struct arguments arguments = {.settings = settings, .err = err, .operand_name = "NAME"};
    if (parse_arguments(&argp, argc, argv, &arguments) < 0)
        return -1;
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        const char *rest = strchr(formats[i]->schema, '/') + 1;
        AUTO_FREE char *name = xstrndup(rest, strcspn(rest, "/"));
        if (!arguments.operand)
            print_line(stdout, "%s", name);
        AUTO_JSON json_object *schema =
            text_is(name, arguments.operand) ? record_schema(formats[i]) : NULL;
        if (schema)
            return output_json(arguments.json ? arguments.json : "-", schema, err);
    }
    return arguments.operand
               ? fail_input(err, "there is no format \"%s\"; \"easey-probe schema\" lists them",
                            arguments.operand)
               : 0;
}

const struct command schema_command = {"schema", "Print the JSON Schema of a format", run, false};
