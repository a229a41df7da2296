#include "cli/cli.h"

#include "calibrate/calibrate.h"
#include "report/terminal.h"
#include "report/text.h"
#include "store/store.h"

#include <limits.h>
#include <unistd.h>

#define UNDISTURBED_SHARE 0.9

struct calibrate_arguments {
    struct arguments common;
    const char *name;
};

static error_t parse(int key, char *value, struct argp_state *state)
{
    if (key != KEY_NAME)
        return parse_common(key, value, state);
    ((struct calibrate_arguments *)state->input)->name = value;
    return 0;
}

static const struct argp argp = {
    .options = (const struct argp_option[]){{"name", KEY_NAME, "NAME", 0,
                                             "The target's name (default: the host's)", 0},
                                            JSON_OPTION,
                                            {0}},
    .parser = parse,
    .doc = "Rates this node for compute and memory bandwidth, and saves it as a target.",
};

static void warn_of_limits(const struct topology *topology, const struct calibration *calibration)
{
    if (calibration->cpu_share < UNDISTURBED_SHARE)
        print_warning(
            "other work was using the cores, so the rating is low; repeat it on an idle node");
    if (topology->usable.count < topology->cores) {
        AUTO_FREE char *text =
            xformat("only %zu of the node's %zu cores could be used, and are rated",
                    topology->usable.count, topology->cores);
        print_warning(text);
    }
}

static int run(int argc, char **argv, struct settings *settings, struct error *err)
{
    char host[HOST_NAME_MAX + 1] = "node";
    gethostname(host, sizeof host - 1);
    struct calibrate_arguments arguments = {{.settings = settings, .err = err}, host};
    struct calibration calibration = {.progress = progress_show};
    struct memory_system memory;
    CLEANUP(topology_free) struct topology topology = {0};
    CLEANUP(target_free) struct target target;
    record_init(&target_record, &target);
    if (parse_arguments(&argp, argc, argv, &arguments.common) < 0 ||
        target_check_name(arguments.name, err) < 0 || topology_check_supported(err) < 0 ||
        topology_load(&topology, err) < 0 ||
        calibrate_node(&topology, &calibration, &target, err) < 0 ||
        calibrate_memory_system(&topology, &memory, err) < 0)
        return -1;
    target.name = xstrdup(arguments.name);

    FILE *out = text_stream(&arguments.common);
    AUTO_JSON json_object *json = record_to_json(&target_record, &target);
    AUTO_FREE char *path = NULL;
    report_targets(out, &(struct target_list){&target, 1});
    warn_of_limits(&topology, &calibration);
    if (output_json(arguments.common.json, json, err) < 0 ||
        store_save_target(settings, &target, &path, err) < 0 ||
        store_save_memory_system(settings, &topology, &memory, err) < 0)
        return -1;
    print_line(out, "Saved as %s", path);
    return 0;
}

const struct command calibrate_command = {"calibrate", "Rate this node and save it as a target",
                                          run, false};
