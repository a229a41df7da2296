#include "cli/cli.h"

#include "base/text.h"
#include "probe/advice.h"
#include "report/terminal.h"
#include "slurm/find.h"
#include "tune/tunlets.h"

#include <stdlib.h>

struct tunlets_arguments {
    struct arguments common;
    struct strings requested;
    const char *profile;
};

static error_t parse(int key, char *value, struct argp_state *state)
{
    struct tunlets_arguments *arguments = state->input;
    if (key == KEY_TUNLET)
        strings_add(&arguments->requested, value);
    else if (key == ARGP_KEY_ARG && !arguments->profile)
        arguments->profile = value;
    else
        return parse_common(key, value, state);
    return 0;
}

static const struct argp argp = {
    .options = (const struct argp_option[]){TUNLET_OPTION, JSON_OPTION, {0}},
    .parser = parse,
    .args_doc = "[PROFILE]",
    .doc =
        "Checks and lists the tunlets, and with a profile shows what they now make of it. Exits 1 "
        "if one is faulty.",
};

static int try_on(const struct settings *settings, const char *name, struct tunlets *tunlets,
                  struct profile *profile, struct error *err)
{
    CLEANUP(advisor_free) struct advisor advisor = {0};
    if (find_profile(settings, name, profile, err) < 0 ||
        advisor_load(settings, NULL, &profile->host, &advisor, err) < 0)
        return -1;
    const struct target *from = advisor.from;
    struct memory_system memory = from ? memory_system_of(from) : (struct memory_system){0};
    tunlets_evaluate(tunlets, (struct tunlet_facts){from, from ? &memory : NULL, NULL}, profile);
    return 0;
}

static void show(FILE *out, const struct tunlet *tunlet, const struct tuning_list *tunings,
                 json_object *entry)
{
    const char *summary = json_string_or(tunlet->declared, "summary", "");
    const char *state = tunlet_state(tunlet);
    AUTO_FREE char *name = text_printable(tunlet->name);
    AUTO_FREE char *lead = xformat("%-20.20s %-11s", name, state);
    print_folded(out, lead, "%s",
                 tunlet->fault ? tunlet->fault
                 : *summary    ? summary
                               : tunlet->path);
    json_add_string(entry, "name", tunlet->name);
    json_add_string(entry, "path", tunlet->built_in ? NULL : tunlet->path);
    json_add_string(entry, "state", state);
    json_add_string(entry, "summary", summary);
    json_add_string(entry, "fault", tunlet->fault);
    json_add(entry, "tuning", NULL);
    for (const struct tuning *t = tunings->items; t < tunings->items + tunings->count; t++) {
        if (!text_is(t->tunlet, tunlet->name))
            continue;
        json_add(entry, "tuning", record_to_json(&tuning_record, t));
        print_folded(out, "  > ", "%s",
                     t->advice ? t->advice : "It has tuning points for this profile.");
    }
}

static int list(struct tunlets_arguments *arguments, struct error *err)
{
    const struct settings *settings = arguments->common.settings;
    CLEANUP(tunlets_free) struct tunlets tunlets = {0};
    CLEANUP(profile_free) struct profile profile = {0};
    if (tunlets_find(settings, &arguments->requested, &tunlets, err) < 0)
        return -1;
    for (size_t i = 0; i < tunlets.count; i++)
        tunlet_declare(&tunlets.items[i]);
    if (arguments->profile && try_on(settings, arguments->profile, &tunlets, &profile, err) < 0)
        return -1;
    AUTO_JSON json_object *json = json_object_new_object();
    json_object *entries = json_add(json, "tunlets", json_object_new_array());
    bool sound = true;
    for (size_t i = 0; i < tunlets.count; i++) {
        show(text_stream(&arguments->common), &tunlets.items[i], &profile.tuning,
             json_push(entries, json_object_new_object()));
        sound &= !tunlets.items[i].fault;
    }
    return output_json(arguments->common.json, json, err) < 0 ? -1
           : sound                                            ? EXIT_SUCCESS
                                                              : EXIT_FAILURE;
}

static int run(int argc, char **argv, struct settings *settings, struct error *err)
{
    struct tunlets_arguments arguments = {.common = {.settings = settings, .err = err}};
    int result =
        parse_arguments(&argp, argc, argv, &arguments.common) < 0 ? -1 : list(&arguments, err);
    strings_free(&arguments.requested);
    return result;
}

const struct command tunlets_command = {"tunlets", "List and check the tuning rules", run, false};
