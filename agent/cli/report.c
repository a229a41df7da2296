#include "cli/cli.h"

#include "analyse/campaign.h"
#include "base/text.h"
#include "report/html.h"
#include "report/tables.h"
#include "report/terminal.h"
#include "report/text.h"
#include "slurm/find.h"
#include "tune/recommend.h"

struct report_arguments {
    struct arguments common;
    char *job;
    bool is_campaign;
    const char *html;
    const char *sweep;
};

static const struct argp_option options[] = {
    {"job", KEY_JOB, "ID", 0, "The profile of this Slurm job", 0},
    {"campaign", KEY_CAMPAIGN, "NAME", 0, "All the runs of this campaign, and its critical path",
     0},
    {"html", KEY_HTML, "FILE", 0, "Also write it as a web page; - is standard output", 0},
    {"sweep", KEY_SWEEP, "FILE", 0, "The sweep to plot there (default: its latest in the store)",
     0},
    JSON_OPTION,
    {0},
};

static error_t parse(int key, char *value, struct argp_state *state)
{
    struct report_arguments *arguments = state->input;
    if (key == KEY_HTML || key == KEY_SWEEP) {
        *(key == KEY_HTML ? &arguments->html : &arguments->sweep) = value;
        return key == KEY_HTML && output_check(value, arguments->common.err) < 0 ? EINVAL : 0;
    }
    if (key == ARGP_KEY_END && text_is(arguments->html, "-") &&
        text_is(arguments->common.json, "-"))
        return reject(state, "standard output cannot hold both the page and the JSON");
    if (key != KEY_JOB && key != KEY_CAMPAIGN)
        return parse_common(key, value, state);
    if (arguments->common.operand)
        return reject(state, "give one profile, one --job or one --campaign");
    arguments->is_campaign = key == KEY_CAMPAIGN;
    arguments->common.operand =
        arguments->is_campaign ? value : (arguments->job = xformat("job:%s", value));
    return 0;
}

static const struct argp argp = {
    .options = options,
    .parser = parse,
    .args_doc = "PROFILE\n--job ID\n--campaign NAME",
    .doc = "Shows the report of an earlier run, or of a campaign. PROFILE is a file, a stored id, "
           "or job:ID.",
};

static FILE *stream_for(const struct report_arguments *arguments)
{
    return text_is(arguments->html, "-") ? stderr : text_stream(&arguments->common);
}

static int write_page(const struct report_arguments *arguments, const struct profile *profile,
                      struct error *err)
{
    CLEANUP(recommended_free) struct recommended recommended = {0};
    struct recommend_request request = recommend_request_new();
    request.sweep = arguments->sweep;
    bool advised = recommend(arguments->common.settings, profile, &request, &recommended, err) == 0;
    if (!advised && arguments->sweep)
        return -1;
    if (!advised)
        print_warning(err->text);
    AUTO_FREE char *page = html_profile(profile, advised ? &recommended.advice : NULL,
                                        recommended.application.law ? &recommended.sweep : NULL);
    return output_text(arguments->html, page, err);
}

static int show_profile(const struct report_arguments *arguments, struct error *err)
{
    CLEANUP(profile_free) struct profile profile = {0};
    if (find_profile(arguments->common.settings, arguments->common.operand, &profile, err) < 0)
        return -1;
    report_profile(stream_for(arguments), &profile);
    if (arguments->html && write_page(arguments, &profile, err) < 0)
        return -1;
    return output_record(arguments->common.json, &profile_record, &profile, err);
}

static int show_campaign(const struct report_arguments *arguments, struct error *err)
{
    const char *name = arguments->common.operand;
    CLEANUP(campaign_free) struct campaign campaign;
    const struct table *const tables[] = {&campaign.jobs, &campaign.applications, &campaign.phases};
    FILE *out = stream_for(arguments);
    int result = campaign_load(arguments->common.settings, name, &campaign, err);
    print_skipped(&campaign.problems);
    if (result < 0)
        return -1;
    print_line(out, "Campaign  %s", name);
    for (size_t i = 0; i < campaign.summary.count; i++)
        print_folded(out, "  ", "%s", campaign.summary.items[i]);
    fputc('\n', out);
    report_campaign_timeline(out, &campaign.jobs, campaign.seconds);
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        fputc('\n', out);
        print_table(out, tables[i]);
    }
    AUTO_FREE char *page =
        arguments->html
            ? html_campaign(name, &campaign.summary, campaign.seconds, tables, COUNT_OF(tables))
            : NULL;
    AUTO_JSON json_object *json = campaign_json(name, &campaign);
    return page && output_text(arguments->html, page, err) < 0
               ? -1
               : output_json(arguments->common.json, json, err);
}

static int run(int argc, char **argv, struct settings *settings, struct error *err)
{
    struct report_arguments arguments = {
        .common = {.settings = settings, .err = err, .operand_name = "PROFILE"}};
    int result = parse_arguments(&argp, argc, argv, &arguments.common) < 0 ? -1
                 : arguments.is_campaign ? show_campaign(&arguments, err)
                                         : show_profile(&arguments, err);
    free_pointer(&arguments.job);
    return result;
}

const struct command report_command = {"report", "Show a stored profile or a campaign", run, false};
