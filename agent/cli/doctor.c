#include "cli/cli.h"

#include "report/terminal.h"
#include "slurm/checks.h"

#include <stdlib.h>

struct doctor_arguments {
    struct arguments common;
    bool slurm;
};

static error_t parse(int key, char *value, struct argp_state *state)
{
    if (key != KEY_SLURM)
        return parse_common(key, value, state);
    ((struct doctor_arguments *)state->input)->slurm = true;
    return 0;
}

static const struct argp argp = {
    .options =
        (const struct argp_option[]){
            {"slurm", KEY_SLURM, NULL, 0, "Check the hooks instead, and count this node's jobs", 0},
            JSON_OPTION,
            {0}},
    .parser = parse,
    .doc = "Says what this host has and lacks, and how to fix each lack. Exits 1 if \"run\" cannot "
           "work.",
};

static int run(int argc, char **argv, struct settings *settings, struct error *err)
{
    static const char *const words[] = {
        [CHECK_OK] = "ok", [CHECK_NOTE] = "note", [CHECK_MISSING] = "missing"};
    struct doctor_arguments arguments = {{.settings = settings, .err = err}, false};
    if (parse_arguments(&argp, argc, argv, &arguments.common) < 0)
        return -1;

    FILE *out = text_stream(&arguments.common);
    AUTO_JSON json_object *json = json_object_new_object();
    json_object *list = json_add(json, "checks", json_object_new_array());
    bool ready = true;
    for (const struct check *check = arguments.slurm ? slurm_checks : host_checks; check->name;
         check++) {
        struct error finding;
        enum check_result result = check->run(settings, &finding);
        AUTO_FREE char *lead = xformat("%-8s %-11s", words[result], check->name);
        print_folded(out, lead, "%s", finding.text);
        ready &= result != CHECK_MISSING;

        json_object *entry = json_push(list, json_object_new_object());
        json_add_string(entry, "name", check->name);
        json_add_string(entry, "status", words[result]);
        json_add_string(entry, "detail", finding.text);
    }
    fputs(!ready            ? "\nFix what is missing, then run this again.\n"
          : arguments.slurm ? "\nThis node can profile jobs.\n"
                            : "\nThis host can profile containers.\n",
          out);
    if (arguments.slurm)
        json_add(json, "jobs", slurm_counts_json());
    json_add(json, "ready", json_object_new_boolean(ready));
    if (output_json(arguments.common.json, json, err) < 0)
        return -1;
    return ready ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct command doctor_command = {"doctor", "Check what this host has and lacks", run, false};
