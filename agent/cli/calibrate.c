#include "cli/remote.h"

#include "base/text.h"
#include "calibrate/calibrate.h"
#include "probe/advice.h"
#include "report/terminal.h"
#include "report/text.h"
#include "slurm/ask.h"

#include <stdlib.h>

#define UNDISTURBED_SHARE 0.9
#define USUAL_TOLERANCE 0.2

struct calibrate_arguments {
    struct arguments common;
    const char *name;
    bool check;
    double tolerance;
    struct topology topology;
    struct profile here; /* only its host */
};

static error_t parse(int key, char *value, struct argp_state *state)
{
    struct calibrate_arguments *arguments = state->input;
    if (key == ARGP_KEY_INIT)
        state->child_inputs[0] = &arguments->common;
    else if (key == KEY_NAME)
        arguments->name = value;
    else if (key == KEY_CHECK)
        arguments->check = true;
    else if (key != KEY_TOLERANCE)
        return parse_common(key, value, state);
    else if (parse_percent("--tolerance", value, &arguments->tolerance, arguments->common.err) < 0)
        return EINVAL;
    return 0;
}

static const struct argp argp = {
    .options =
        (const struct argp_option[]){
            {"name", KEY_NAME, "NAME", 0, "The target's name (default: the host's)", 0},
            {"check", KEY_CHECK, NULL, 0,
             "Save nothing, and exit 1 if the node is slower than its rating", 0},
            {"tolerance", KEY_TOLERANCE, "PERCENT", 0, "By how much a score may fall in that (20)",
             0},
            JSON_OPTION,
            {0}},
    .parser = parse,
    .doc =
        "Rates this node for compute, memory bandwidth and memory latency, and saves it as a "
        "target. --partition takes a list, or \"all\", and names each target after its partition.",
    .children = (const struct argp_child[]){{.argp = &remote_argp}, {0}},
};

static int measure(const struct topology *topology, bool ends_only, struct target *target,
                   struct error *err)
{
    struct calibration calibration = {.progress = progress_show, .ends_only = ends_only};
    record_init(&target_record, target);
    if (calibrate_node(topology, &calibration, target, err) < 0)
        return -1;
    if (calibration.cpu_share < UNDISTURBED_SHARE)
        print_warning(
            "other work was using the cores, so the rating is low; repeat it on an idle node");
    return 0;
}

static void keep_declared(const struct settings *settings, struct target *target)
{
    CLEANUP(target_list_free) struct target_list known = {0};
    struct error unreadable;
    if (store_known_targets(settings, &known, &unreadable) < 0)
        print_warning(unreadable.text);
    const struct target *earlier = target_find(&known, target->name);
    if (earlier)
        target_keep_declared(target, known.items + (earlier - known.items));
}

static int save(const struct arguments *arguments, const struct target_list *targets,
                struct error *err)
{
    FILE *out = text_stream(arguments);
    AUTO_JSON json_object *json = targets->count == 1
                                      ? record_to_json(&target_record, targets->items)
                                      : target_list_json(targets);
    report_targets(out, targets);
    if (output_json(arguments->json, json, err) < 0)
        return -1;
    for (size_t i = 0; i < targets->count; i++) {
        AUTO_FREE char *path = NULL;
        if (store_save_target(arguments->settings, &targets->items[i], &path, err) < 0)
            return -1;
        print_line(out, "Saved as %s", path);
    }
    return 0;
}

static int rate(struct calibrate_arguments *arguments, struct error *err)
{
    const struct settings *settings = arguments->common.settings;
    const struct topology *topology = &arguments->topology;
    const char *name = arguments->name ? arguments->name : arguments->here.host.name;
    CLEANUP(target_free) struct target target = {0};
    struct memory_system memory;
    if (target_check_name(name, err) < 0 || measure(topology, false, &target, err) < 0 ||
        calibrate_memory_system(topology, &memory, err) < 0)
        return -1;
    target.name = xstrdup(name);
    target.usable_llc_bytes = memory.cache_bytes;
    target.untuned_gbs = memory.core_gbs;
    if (topology->usable.count < topology->cores) {
        AUTO_FREE char *text =
            xformat("only %zu of the node's %zu cores could be used, and are rated",
                    topology->usable.count, topology->cores);
        print_warning(text);
    }
    if (arguments->common.in_job) {
        store_save_memory_system(settings, topology, &memory, err);
        return output_record("-", &target_record, &target, err);
    }
    keep_declared(settings, &target);
    return save(&arguments->common, &(struct target_list){&target, 1}, err) < 0
               ? -1
               : store_save_memory_system(settings, topology, &memory, err);
}

static json_object *checkup_json(const char *name, const struct checkup *checkup)
{
    json_object *json = json_object_new_object();
    json_add_string(json, "target", name);
    json_add(json, "degraded", json_object_new_boolean(checkup->degraded));
    json_object *scores = json_add(json, "scores", json_object_new_array());
    for (const struct score_change *s = checkup->scores; s < checkup->scores + checkup->count;
         s++) {
        json_object *score = json_push(scores, json_object_new_object());
        json_add_string(score, "name", s->name);
        json_add(score, "rated", json_new_number(s->rated));
        json_add(score, "now", json_new_number(s->now));
        json_add(score, "degraded", json_object_new_boolean(s->degraded));
    }
    return json;
}

/* A low score is measured again, so that a passing disturbance does not fail a node. */
static int check(struct calibrate_arguments *arguments, struct error *err)
{
    CLEANUP(advisor_free) struct advisor advisor = {0};
    CLEANUP(target_free) struct target now = {0};
    CLEANUP(target_free) struct target again = {0};
    if (advisor_load(arguments->common.settings, NULL, &arguments->here.host, &advisor, err) < 0)
        return -1;
    const struct target *rated =
        arguments->name ? advisor_find(&advisor, arguments->name, err) : advisor.from;
    if (!rated)
        return arguments->name ? fail_context(err, "--name %s", arguments->name)
                               : fail_input(err, "no target has this node's processor; rate it "
                                                 "first, or name one with --name");
    if (measure(&arguments->topology, true, &now, err) < 0)
        return -1;
    if (check_up(rated, &now, arguments->tolerance).degraded) {
        if (measure(&arguments->topology, true, &again, err) < 0)
            return -1;
        keep_best_scores(&now, &again);
    }
    struct checkup checkup = check_up(rated, &now, arguments->tolerance);
    FILE *out = text_stream(&arguments->common);
    report_checkup(out, &checkup);
    print_line(out,
               checkup.degraded ? "This node is more than %g%% slower than the rating %s."
                                : "This node is within %g%% of the rating %s.",
               100 * arguments->tolerance, rated->name);
    AUTO_JSON json_object *json = checkup_json(rated->name, &checkup);
    if (output_json(arguments->common.json, json, err) < 0)
        return -1;
    return checkup.degraded ? EXIT_FAILURE : EXIT_SUCCESS;
}

static int rate_partition(const struct calibrate_arguments *arguments,
                          const struct partition *partition, struct target_list *targets,
                          struct error *err)
{
    CLEANUP(buffer_free) struct buffer output = {0};
    AUTO_FREE char *name = xformat("--name=%s", partition->name);
    print_line(stderr, "%s a node of %s.", arguments->check ? "Checking" : "Rating",
               partition->name);
    int status = remote_run(&arguments->common, partition->name, "5", name,
                            arguments->check ? NULL : &output, err);
    if (arguments->check)
        return status;
    struct target *target = record_add(&target_record, targets);
    if (remote_read(&target_record, &output, status, target, err) < 0) {
        target_free(&targets->items[--targets->count]);
        return fail_context(err, "%s", partition->name);
    }
    target->partition = xstrdup(partition->name);
    target->nodes = partition->nodes;
    target->max_hours = partition->max_hours;
    keep_declared(arguments->common.settings, target);
    return 0;
}

/* One partition that fails does not cost the others their ratings. */
static int calibrate_partitions(const struct calibrate_arguments *arguments, struct error *err)
{
    CLEANUP(partitions_free) struct partitions partitions = {0};
    CLEANUP(strings_free) struct strings names = {0};
    CLEANUP(target_list_free) struct target_list targets = {0};
    bool failed = false;
    if (ask_partitions(&partitions, err) < 0)
        return -1;
    bool all = text_is(arguments->common.partition, "all") && !partition_find(&partitions, "all");
    strings_split(&names, all ? "" : arguments->common.partition, ",");
    for (size_t i = 0; i < partitions.count && all; i++)
        strings_add(&names, partitions.items[i].name);
    if (names.count != 1 &&
        (arguments->name || (arguments->check && arguments->common.json) || !names.count))
        return fail_input(
            err, "name one partition; several cannot share a --name, or the JSON of --check");
    for (size_t i = 0; i < names.count; i++)
        if (!partition_find(&partitions, names.items[i]))
            return fail_input(err, "Slurm has no partition \"%s\"; \"sinfo\" lists them",
                              names.items[i]);
    for (size_t i = 0; i < names.count; i++) {
        int status =
            rate_partition(arguments, partition_find(&partitions, names.items[i]), &targets, err);
        if (status < 0)
            print_warning(err->text);
        failed |= status != 0;
    }
    return targets.count && save(&arguments->common, &targets, err) < 0 ? -1
           : failed                                                     ? EXIT_FAILURE
                                                                        : EXIT_SUCCESS;
}

static int calibrate(struct calibrate_arguments *arguments, struct error *err)
{
    if (remote_is_wanted(&arguments->common))
        return calibrate_partitions(arguments, err);
    if (topology_check_supported(err) < 0 || topology_load(&arguments->topology, err) < 0)
        return -1;
    topology_describe(&arguments->topology, &arguments->here.host);
    return arguments->check ? check(arguments, err) : rate(arguments, err);
}

static int run(int argc, char **argv, struct settings *settings, struct error *err)
{
    struct calibrate_arguments arguments = {.common = {.settings = settings, .err = err},
                                            .tolerance = USUAL_TOLERANCE};
    int result =
        parse_arguments(&argp, argc, argv, &arguments.common) < 0 ? -1 : calibrate(&arguments, err);
    topology_free(&arguments.topology);
    profile_free(&arguments.here);
    return result;
}

const struct command calibrate_command = {"calibrate", "Rate this node and save it as a target",
                                          run, false};
