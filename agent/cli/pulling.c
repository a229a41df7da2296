#include "cli/pulling.h"

#include "base/text.h"
#include "report/terminal.h"

#include <string.h>
#include <unistd.h>

#define DEFAULT_STALL_SECONDS 30

static const struct argp_option options[] = {
    {"pull", KEY_PULL, "WHEN", 0, "Ask the registry: missing, always or never", 0},
    {"platform", KEY_PLATFORM, "OS/ARCH[/VARIANT]", 0, "Take this one from an index", 0},
    {"authfile", KEY_AUTHFILE, "FILE", 0, "Take credentials from this file, and not the usual ones",
     0},
    {"ca-file", KEY_CA_FILE, "FILE", 0, "Also trust the certificate authorities in this PEM file",
     0},
    {"plain-http", KEY_PLAIN_HTTP, NULL, 0, "Contact the registry without TLS", 0},
    {"stall-timeout", KEY_STALL, "TIME", 0,
     "Give up on a registry that is silent for this long (30s)", 0},
    {0},
};

static int set_policy(const char *value, struct image_options *set, struct error *err)
{
    static const char *const names[] = {
        [PULL_MISSING] = "missing", [PULL_ALWAYS] = "always", [PULL_NEVER] = "never"};
    int policy = text_index(value, names, COUNT_OF(names));
    if (policy < 0)
        return fail_input(err, "--pull %s: use missing, always or never", value);
    set->pull = (enum pull_policy)policy;
    return 0;
}

static int set_file(const char *value, const char **file, struct error *err)
{
    *file = value;
    return access(value, R_OK) < 0
               ? fail_input(err, "%s: %s; check the path", value, strerror(errno))
               : 0;
}

static error_t parse(int key, char *value, struct argp_state *state)
{
    struct pulling *pulling = state->input;
    struct image_options *set = &pulling->options;
    struct error *err = pulling->arguments->err;
    int result = 0;
    if (key == KEY_PULL)
        result = set_policy(value, set, err);
    else if (key == KEY_PLATFORM)
        result = platform_parse(value, &set->platform, err);
    else if (key == KEY_AUTHFILE || key == KEY_CA_FILE)
        result = set_file(value, key == KEY_AUTHFILE ? &set->authfile : &set->ca_file, err);
    else if (key == KEY_PLAIN_HTTP)
        set->plain_http = true;
    else if (key == KEY_STALL)
        result = parse_time("--stall-timeout", value, false, &set->stall_seconds, err);
    else
        return ARGP_ERR_UNKNOWN;
    return result < 0 ? EINVAL : 0;
}

const struct argp pulling_argp = {.options = options, .parser = parse};

struct pulling pulling_new(struct arguments *arguments, enum pull_policy policy)
{
    return (struct pulling){arguments,
                            {.cache = arguments->settings->cache,
                             .pull = policy,
                             .platform = NODE_PLATFORM,
                             .ca_file = arguments->settings->ca_file,
                             .stall_seconds = DEFAULT_STALL_SECONDS,
                             .progress = progress_show}};
}
