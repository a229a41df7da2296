#include "cli/cli.h"

#include "image/image.h"
#include "report/terminal.h"

struct pull_arguments {
    struct arguments common;
    struct image_options options;
};

static error_t parse(int key, char *value, struct argp_state *state)
{
    if (key != KEY_PLAIN_HTTP)
        return parse_common(key, value, state);
    ((struct pull_arguments *)state->input)->options.plain_http = true;
    return 0;
}

static const struct argp argp = {
    .options = (const struct argp_option[]){PLAIN_HTTP_OPTION, JSON_OPTION, {0}},
    .parser = parse,
    .args_doc = "IMAGE",
    .doc = "Fetches what a tag stands for now, and unpacks it into the cache.",
};

static int run(int argc, char **argv, struct settings *settings, struct error *err)
{
    struct pull_arguments arguments = {
        {.settings = settings, .err = err, .operand_name = "IMAGE"},
        {.cache = settings->cache, .pull = PULL_ALWAYS, .progress = progress_show},
    };
    CLEANUP(image_free) struct image image = {0};
    if (parse_arguments(&argp, argc, argv, &arguments.common) < 0 ||
        image_open(arguments.common.operand, &arguments.options, &image, err) < 0)
        return -1;
    print_line(text_stream(&arguments.common), "%s %s", image.name,
               image.digest ? image.digest : "needs no pull");

    AUTO_JSON json_object *json = json_object_new_object();
    json_add_string(json, "image", image.name);
    json_add_string(json, "digest", image.digest);
    json_add_string(json, "root", image.root);
    return output_json(arguments.common.json, json, err);
}

const struct command pull_command = {"pull", "Fetch an image into the cache", run, false};
