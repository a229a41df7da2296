/* The options that `run` and `exec` share. */
#include "cli/session.h"

#include "base/text.h"

#include <math.h>
#include <stdlib.h>

#define MAX_BUFFER_KIB (1024 * 1024)

static const struct argp_option options[] = {
    {"duration", KEY_DURATION, "TIME", 0, "Stop the payload after this long: 30, 30s, 5m or 1h", 0},
    {"skip", KEY_SKIP, "TIME", 0,
     "Leave this much of the start out of the verdict and the duration", 0},
    {"continuous", KEY_CONTINUOUS, NULL, 0, "Watch all of a long run, and not windows of it", 0},
    {"progress", KEY_PROGRESS, "REGEX", 0,
     "Forecast by lines of output: by the number in their first group, or by their count", 0},
    {"progress-function", KEY_PROGRESS_FUNCTION, "NAME", 0, "Forecast by the calls of a function",
     0},
    {"total", KEY_TOTAL, "N", 0, "Where that progress ends", 0},
    {"env", 'e', "NAME[=VALUE]", 0, "Set a variable; a bare NAME passes on your own value", 0},
    {"workdir", 'w', "DIR", 0, "Start in this directory", 0},
    JSON_OPTION,
    {"targets", KEY_TARGETS, "DIR", 0, "Rank only the targets in this directory", 0},
    {"from", KEY_FROM, "NAME", 0, "The target that this node is (default: the one with its CPU)",
     0},
    {"model", KEY_MODEL, "FILE", 0, "Use this model, made by \"train\"", 0},
    {"btf", KEY_BTF, "FILE", 0, "The kernel's BTF, if it has none built in", 0},
    {"buffer-kib", KEY_BUFFER, "N", 0, "Size of the sample buffer (default: by the number of CPUs)",
     0},
    {0},
};

static double parse_seconds(const char *text)
{
    static const struct {
        const char *suffix;
        double seconds;
    } units[] = {{"", 1}, {"s", 1}, {"ms", 1e-3}, {"m", 60}, {"h", 3600}};
    char *end = NULL;
    double number = strtod(text, &end);
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (text_is(end, units[i].suffix) && end != text && isfinite(number) && number >= 0)
            return number * units[i].seconds;
    return NAN;
}

static error_t parse_buffer(const char *value, struct argp_state *state)
{
    char *end = NULL;
    long kib = strtol(value, &end, 10);
    if (*end || kib < 4 || kib > (long)MAX_BUFFER_KIB)
        return reject(state, "--buffer-kib %s: give a whole number from 4 to %d", value,
                      MAX_BUFFER_KIB);
    ((struct session *)state->input)->probing.ring_bytes = (size_t)kib * 1024;
    return 0;
}

static error_t parse_timing(int key, const char *value, struct argp_state *state)
{
    struct session *session = state->input;
    char *end = NULL;
    switch (key) {
    case KEY_DURATION:
        session->probing.duration = parse_seconds(value);
        if (!(session->probing.duration > 0))
            return reject(state, "--duration %s: give a time above zero, such as 30, 1.5s or 5m",
                          value);
        return 0;
    case KEY_SKIP:
        session->probing.skip = parse_seconds(value);
        if (isnan(session->probing.skip))
            return reject(state, "--skip %s: give a time, such as 30, 1.5s or 5m", value);
        return 0;
    case KEY_CONTINUOUS:
        session->continuous = true;
        return 0;
    case KEY_PROGRESS:
        session->pace.pattern = value;
        return 0;
    case KEY_PROGRESS_FUNCTION:
        session->pace.function = value;
        return *value ? 0 : reject(state, "--progress-function has no name; give the function's");
    case KEY_TOTAL:
        session->pace.total = strtod(value, &end);
        if (*end || !isfinite(session->pace.total) || session->pace.total <= 0)
            return reject(state, "--total %s: give a number above zero, such as 5000 or 1e6",
                          value);
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static error_t parse(int key, char *value, struct argp_state *state)
{
    struct session *session = state->input;
    switch (key) {
    case 'e':
        if (!*value || *value == '=')
            return reject(state, "--env has no name; write it as NAME=VALUE");
        strings_add(&session->request.environment, value);
        return 0;
    case 'w':
        session->request.workdir = value;
        return 0;
    case KEY_TARGETS:
        override_setting(&session->arguments.settings->targets, value);
        return 0;
    case KEY_MODEL:
        override_setting(&session->arguments.settings->model, value);
        return 0;
    case KEY_FROM:
        session->from = value;
        return 0;
    case KEY_BTF:
        session->probing.btf = value;
        return 0;
    case KEY_BUFFER:
        return parse_buffer(value, state);
    case KEY_JSON:
        return parse_common(key, value, state);
    default:
        return parse_timing(key, value, state);
    }
}

const struct argp session_argp = {.options = options, .parser = parse};
