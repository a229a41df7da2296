#include "cli/cli.h"

#include "base/text.h"
#include "profile/training.h"
#include "report/terminal.h"

struct train_arguments {
    struct arguments common;
    const char *output;
};

static error_t parse(int key, char *value, struct argp_state *state)
{
    struct train_arguments *arguments = state->input;
    if (key == ARGP_KEY_END)
        return 0;
    if (key != 'o')
        return parse_common(key, value, state);
    arguments->output = value;
    return output_check(value, arguments->common.err) < 0 ? EINVAL : 0;
}

static const struct argp argp = {
    .options = (const struct argp_option[]){{"output", 'o', "FILE", 0,
                                             "Write the model to this file, for --model", 0},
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

static int run(int argc, char **argv, struct settings *settings, struct error *err)
{
    struct train_arguments arguments = {{.settings = settings, .err = err, .operand_name = "DATA"},
                                        NULL};
    CLEANUP(training_free) struct training_set set = {0};
    CLEANUP(model_free) struct model_file model = {0};
    if (parse_arguments(&argp, argc, argv, &arguments.common) < 0 ||
        training_read(arguments.common.operand, &set, err) < 0 ||
        training_fit(&set, &model, err) < 0)
        return -1;
    print_summary(text_is(arguments.output, "-") ? stderr : text_stream(&arguments.common), &set,
                  &model);
    AUTO_JSON json_object *json = record_to_json(&model_record, &model);
    return output_json(arguments.output, json, err) < 0
               ? -1
               : output_json(arguments.common.json, json, err);
}

const struct command train_command = {"train", "Fit a model to measured data", run, false};
