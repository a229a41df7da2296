#include "cli/cli.h"

#include "report/text.h"
#include "store/store.h"

static error_t parse(int key, char *value, struct argp_state *state)
{
    if (key != KEY_TARGETS)
        return parse_common(key, value, state);
    override_setting(&((struct arguments *)state->input)->settings->targets, value);
    return 0;
}

static const struct argp argp = {
    .options = (const struct argp_option[]){{"targets", KEY_TARGETS, "DIR", 0,
                                             "List only the targets in this directory", 0},
                                            JSON_OPTION,
                                            {0}},
    .parser = parse,
    .doc = "Checks and lists the kinds of node that \"run\" ranks.",
};

static int run(int argc, char **argv, struct settings *settings, struct error *err)
{
    struct arguments arguments = {.settings = settings, .err = err};
    CLEANUP(target_list_free) struct target_list targets = {0};
    if (parse_arguments(&argp, argc, argv, &arguments) < 0)
        return -1;
    if ((settings->targets ? store_read_targets(settings->targets, &targets, err)
                           : store_known_targets(settings, &targets, err)) < 0)
        return -1;
    if (targets.count)
        report_targets(text_stream(&arguments), &targets);
    else
        fputs("No targets yet. Run \"easey-probe calibrate\" on each kind of node.\n",
              text_stream(&arguments));

    AUTO_JSON json_object *json = target_list_json(&targets);
    return output_json(arguments.json, json, err);
}

const struct command targets_command = {"targets", "List the known kinds of node", run, false};
