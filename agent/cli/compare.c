#include "cli/cli.h"

#include "analyse/compare.h"
#include "base/text.h"
#include "easey/comparison.h"
#include "probe/advice.h"
#include "report/tables.h"
#include "report/terminal.h"
#include "slurm/find.h"

#include <math.h>
#include <stdlib.h>

struct compare_arguments {
    struct arguments common;
    const char *second;
    double most_change;
};

static error_t parse(int key, char *value, struct argp_state *state)
{
    struct compare_arguments *a = state->input;
    if (key == KEY_FAIL_OVER)
        return parse_percent("--fail-over", value, &a->most_change, a->common.err) < 0 ? EINVAL : 0;
    if (key != ARGP_KEY_ARG || !a->common.operand || a->second)
        return parse_common(key, value, state);
    a->second = value;
    return 0;
}

static const struct argp argp = {
    .options = (const struct argp_option[]){{"fail-over", KEY_FAIL_OVER, "PERCENT", 0,
                                             "Exit 1 if it became slower by more than this", 0},
                                            JSON_OPTION,
                                            {0}},
    .parser = parse,
    .args_doc = "BEFORE AFTER\nPROFILE",
    .doc = "Says what changed between two runs, or between one and its own history, and whose "
           "doing that is.",
};

struct compared {
    struct profile before;
    struct profile after;
    size_t history_runs;
    struct comparison_result result;
    struct table effects;
    struct table changes;
    struct table neighbours;
};

static void compared_free(struct compared *c)
{
    profile_free(&c->before);
    profile_free(&c->after);
    table_free(&c->effects);
    table_free(&c->changes);
    table_free(&c->neighbours);
}

/* A profile from before its node was rated gets today's rating. */
static int add_rating(const struct settings *settings, struct profile *profile, struct error *err)
{
    CLEANUP(advisor_free) struct advisor advisor = {0};
    if (!isnan(profile->host.rated_gflops))
        return 0;
    if (advisor_load(settings, NULL, &profile->host, &advisor, err) < 0)
        return -1;
    advisor_recall(&advisor, profile);
    note_rating(advisor.from, &profile->host);
    return 0;
}

static int load(const struct compare_arguments *a, struct compared *c, struct error *err)
{
    const struct settings *settings = a->common.settings;
    CLEANUP(strings_free) struct strings problems = {0};
    if (find_profile(settings, a->second ? a->second : a->common.operand, &c->after, err) < 0)
        return -1;
    int result = a->second ? find_profile(settings, a->common.operand, &c->before, err)
                           : compare_find_history(settings, &c->after, &c->before, &c->history_runs,
                                                  &problems, err);
    print_skipped(&problems);
    if (result < 0 || add_rating(settings, &c->before, err) < 0)
        return -1;
    if (!(c->before.run.seconds > 0 && c->after.run.seconds > 0))
        return fail_input(err, "a profile with no \"run.seconds\" cannot be compared");
    return add_rating(settings, &c->after, err);
}

static void print_verdict(FILE *out, const struct compared *c)
{
    static const char *const doings[CAUSES] = {
        [CAUSE_NONE] = "Nothing of note changed its speed.",
        [CAUSE_APPLICATION] = "That is mostly the application's doing: it did other work.",
        [CAUSE_ENVIRONMENT] = "That is mostly the environment's doing.",
        [CAUSE_NODE] = "That is mostly the node's doing: it is rated differently.",
        [CAUSE_UNEXPLAINED] = ("It did the same kind of work in the same surroundings. Check its "
                               "input, and the node with \"easey-probe calibrate --check\".")};
    double change = c->result.change;
    AUTO_FREE char *of = c->history_runs ? xformat(", the median of %zu earlier run%s",
                                                   c->history_runs, c->history_runs > 1 ? "s" : "")
                                         : xstrdup("");
    print_folded(out, "Before    ", "%s%s", c->before.id, of);
    print_folded(out, "After     ", "%s, %s", c->after.id, application_name(&c->after));
    if (isnan(change))
        print_folded(out, "Time      ",
                     "Not known for both, so they are compared as if they did the same work. Use "
                     "--full or --progress.");
    else
        print_folded(out, "Time      ", "%s against %s: %.0f%% %s",
                     text_duration(figures_of(&c->after).seconds).text,
                     text_duration(figures_of(&c->before).seconds).text, fabs(100 * change),
                     change > 0 ? "longer" : "shorter");
    print_folded(out, "Cause     ", "%s", doings[c->result.cause]);
    const struct table *const tables[] = {&c->effects, &c->changes, &c->neighbours};
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        if (!tables[i]->rows)
            continue;
        fputc('\n', out);
        print_table(out, tables[i]);
    }
}

static json_object *to_json(const struct compared *c, bool failed)
{
    json_object *json = json_object_new_object();
    json_add_string(json, "before", c->before.id);
    json_add_string(json, "after", c->after.id);
    json_add(json, "history_runs",
             c->history_runs ? json_object_new_uint64(c->history_runs) : NULL);
    json_add(json, "change_percent", json_new_number(100 * c->result.change));
    json_add_string(json, "cause", cause_name(c->result.cause));
    json_add(json, "failed", json_object_new_boolean(failed));
    json_add(json, "effects", table_json(&c->effects));
    json_add(json, "changes", table_json(&c->changes));
    json_add(json, "neighbours", table_json(&c->neighbours));
    return json;
}

static int run(int argc, char **argv, struct settings *settings, struct error *err)
{
    struct compare_arguments a = {
        {.settings = settings, .err = err, .operand_name = "PROFILE"}, NULL, NAN};
    CLEANUP(compared_free)
    struct compared c = {.effects = table_new("What it did to the time", "percent,cause,what")};
    if (parse_arguments(&argp, argc, argv, &a.common) < 0 || load(&a, &c, err) < 0 ||
        compare_neighbours(settings, &c.after, &c.neighbours, err) < 0)
        return -1;
    c.result = compare_runs(&c.before, &c.after);
    c.changes = compare_changes(&c.before, &c.after);
    for (const struct effect *e = c.result.effects; e < c.result.effects + c.result.count; e++)
        table_put(&c.effects, "nss", round(100 * e->share), cause_name(e->cause), e->what);
    if (isnan(c.result.change) && !isnan(a.most_change))
        return fail_input(err, "--fail-over needs the time of both runs; let them finish well, or "
                               "profile them with --progress and --total");
    bool failed = c.result.change > a.most_change;
    print_verdict(text_stream(&a.common), &c);
    if (failed)
        print_line(stderr, "easey-probe: it became slower by more than %g%%", 100 * a.most_change);
    AUTO_JSON json_object *json = to_json(&c, failed);
    return output_json(a.common.json, json, err) < 0 ? -1 : failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

const struct command compare_command = {"compare", "Say why one run was slower than another", run,
                                        false};
