#include "cli/pulling.h"

#include "report/terminal.h"

struct pull_arguments {
    struct arguments common;
    struct pulling pulling;
};

static error_t parse(int key, char *value, struct argp_state *state)
{
    if (key == ARGP_KEY_INIT)
        state->child_inputs[0] = &((struct pull_arguments *)state->input)->pulling;
    return parse_common(key, value, state);
}

static const struct argp argp = {
    .options = (const struct argp_option[]){JSON_OPTION, {0}},
    .parser = parse,
    .args_doc = "IMAGE",
    .doc = "Fetches what a tag stands for now, and unpacks it into the cache.",
    .children = (const struct argp_child[]){{.argp = &pulling_argp}, {0}},
};

static int run(int argc, char **argv, struct settings *settings, struct error *err)
{
    struct pull_arguments arguments = {
        .common = {.settings = settings, .err = err, .operand_name = "IMAGE"}};
    arguments.pulling = pulling_new(&arguments.common, PULL_ALWAYS);
    CLEANUP(image_free) struct image image = {0};
    if (parse_arguments(&argp, argc, argv, &arguments.common) < 0 ||
        image_open(arguments.common.operand, &arguments.pulling.options, &image, err) < 0)
        return -1;
    print_line(text_stream(&arguments.common), "%s %s", image.name,
               image.digest ? image.digest : "is ready");

    AUTO_JSON json_object *json = json_object_new_object();
    json_add_string(json, "image", image.name);
    json_add_string(json, "digest", image.digest);
    json_add_string(json, "root", image.root);
    return output_json(arguments.common.json, json, err);
}

const struct command pull_command = {"pull", "Fetch an image into the cache", run, false};
