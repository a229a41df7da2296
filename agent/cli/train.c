#include "cli/cli.h"

#include "base/text.h"
#include "profile/training.h"
#include "report/terminal.h"
#include "store/store.h"

struct train_arguments {
    struct arguments common;
    const char *output;
    bool install;
};

static error_t parse(int key, char *value, struct argp_state *state)
{
    struct train_arguments *arguments = state->input;
    arguments->install |= key == KEY_INSTALL;
    if (key == ARGP_KEY_END || key == KEY_INSTALL)
        return 0;
    if (key != 'o')
        return parse_common(key, value, state);
    arguments->output = value;
    return output_check(value, arguments->common.err) < 0 ? EINVAL : 0;
}

static const struct argp argp = {
    .options =
        (const struct argp_option[]){
            {"output", 'o', "FILE", 0, "Write the model to this file, for --model", 0},
            {"install", KEY_INSTALL, NULL, 0,
             "If it beats the built-in model on these rows, use it on their CPUs from now on", 0},
            JSON_OPTION,
            {0}},
    .parser = parse,
    .args_doc = "[DATA.csv]",
    .doc =
        "Fits the model to measured rows (default: those of the built-in model), and tests it on "
        "each family of kernels left out in turn.",
};

static void print_summary(FILE *out, const struct training_set *set, const struct model_file *model)
{
    print_line(out, "Model %s: %.0f rows of %.0f families; %zu more left out for unstable labels.",
               model->name, model->rows, model->families, set->unstable);
    print_line(out, "With each family held out: mean error %.3f, macro-F1 %.3f (memory or not).",
               model->held_out.mean_error, model->held_out.macro_f1);
    print_line(out, "  %-20s %7.3f", "intercept", model->regression.intercept);
    for (size_t i = 0; i < model->weights.count; i++)
        print_line(out, "  %-20s %7.3f", model->weights.items[i].name,
                   model->weights.items[i].value);
}

static int install(FILE *out, const struct settings *settings, const struct training_set *set,
                   const struct model_file *model, struct error *err)
{
    CLEANUP(model_free) struct model_file built_in = {0};
    AUTO_FREE char *path = NULL;
    if (model_load(NULL, &built_in, err) < 0)
        return -1;
    struct accuracy other = training_test(set, &built_in);
    print_line(out, "The built-in model on these rows: mean error %.3f, macro-F1 %.3f.",
               other.mean_error, other.macro_f1);
    if (model->held_out.mean_error >= other.mean_error)
        return fail(err, "the new model is no better than the built-in one, so it was not "
                         "installed; keep that one, or measure again on a quieter node");
    if (store_save_model(settings, model, &path, err) < 0)
        return -1;
    print_line(out, "Installed as %s", path);
    print_line(out, "To give it to every user, copy it to " SITE_DIRECTORY "/models/.");
    return 0;
}

static int run(int argc, char **argv, struct settings *settings, struct error *err)
{
    struct train_arguments arguments = {
        .common = {.settings = settings, .err = err, .operand_name = "DATA"}};
    CLEANUP(training_free) struct training_set set = {0};
    CLEANUP(model_free) struct model_file model = {0};
    if (parse_arguments(&argp, argc, argv, &arguments.common) < 0 ||
        training_read(arguments.common.operand, &set, err) < 0 ||
        training_fit(&set, &model, err) < 0)
        return -1;
    FILE *out = text_is(arguments.output, "-") ? stderr : text_stream(&arguments.common);
    print_summary(out, &set, &model);
    AUTO_JSON json_object *json = record_to_json(&model_record, &model);
    if (output_json(arguments.output, json, err) < 0 ||
        output_json(arguments.common.json, json, err) < 0)
        return -1;
    return arguments.install ? install(out, settings, &set, &model, err) : 0;
}

const struct command train_command = {"train", "Fit a model to measured data", run, false};
