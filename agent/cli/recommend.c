#include "cli/recommending.h"

#include "report/text.h"
#include "slurm/find.h"

#include <stdlib.h>

struct recommend_arguments {
    struct arguments common;
    struct recommending recommending;
};

static error_t parse(int key, char *value, struct argp_state *state)
{
    if (key == ARGP_KEY_INIT)
        state->child_inputs[0] = &((struct recommend_arguments *)state->input)->recommending;
    return parse_common(key, value, state);
}

static const struct argp argp = {
    .options = (const struct argp_option[]){JSON_OPTION, {0}},
    .parser = parse,
    .args_doc = "PROFILE",
    .doc = "Ranks the targets for a profile, each with its nodes, tasks and threads, and what that "
           "costs. Exits 1 if every target is excluded.",
    .children = (const struct argp_child[]){{.argp = &recommending_argp}, {0}},
};

static int run(int argc, char **argv, struct settings *settings, struct error *err)
{
    struct recommend_arguments arguments = {
        {.settings = settings, .err = err, .operand_name = "PROFILE"},
        {&arguments.common, recommend_request_new()}};
    CLEANUP(profile_free) struct profile profile = {0};
    CLEANUP(recommended_free) struct recommended recommended = {0};
    const struct deployment_advice *advice = &recommended.advice;
    if (parse_arguments(&argp, argc, argv, &arguments.common) < 0 ||
        find_profile(settings, arguments.common.operand, &profile, err) < 0 ||
        recommend(settings, &profile, &arguments.recommending.request, &recommended, err) < 0)
        return -1;
    if (!profile.recommendation.kind && advice->kind)
        advise(&recommended.advisor, &profile);
    report_deployments(text_stream(&arguments.common), &profile, advice);
    if (output_record(arguments.common.json, &deployment_advice_record, advice, err) < 0)
        return -1;
    return advice->excluded.count && !advice->ranking.count ? EXIT_FAILURE : EXIT_SUCCESS;
}

const struct command recommend_command = {
    "recommend", "Choose a target, nodes and tasks for a profile", run, false};
