#include "cli/session.h"

#include "base/files.h"
#include "base/text.h"
#include "calibrate/calibrate.h"
#include "collect/collector.h"
#include "report/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MAX_BUFFER_KIB (1024 * 1024)

static const struct argp_option options[] = {
    {"duration", KEY_DURATION, "TIME", 0, "Stop the payload after this long: 30, 30s, 5m or 1h", 0},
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
        if (text_is(end, units[i].suffix) && isfinite(number) && number > 0)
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

static error_t parse(int key, char *value, struct argp_state *state)
{
    struct session *session = state->input;
    switch (key) {
    case KEY_DURATION:
        session->probing.duration = parse_seconds(value);
        if (isnan(session->probing.duration))
            return reject(state, "--duration %s: give a time above zero, such as 30, 1.5s or 5m",
                          value);
        return 0;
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
        return ARGP_ERR_UNKNOWN;
    }
}

const struct argp session_argp = {.options = options, .parser = parse};

/* Whether the payload's output stopped in the middle of a line. */
static bool line_open;

static void relay(const char *data, size_t size)
{
    fd_write_all(STDERR_FILENO, data, size);
    line_open = data[size - 1] != '\n';
}

struct session session_new(struct settings *settings, struct error *err)
{
    struct session session = {.arguments = {.settings = settings, .err = err},
                              .probing = {.duration = INFINITY, .on_output = relay}};
    profile_init(&session.profile);
    return session;
}

void session_free(struct session *session)
{
    plan_request_free(&session->request);
    topology_free(&session->topology);
    model_free(&session->model);
    advisor_free(&session->advisor);
    plan_free(&session->plan);
    profile_free(&session->profile);
}

int session_prepare(struct session *session, struct error *err)
{
    const struct settings *settings = session->arguments.settings;
    if (topology_check_supported(err) < 0 || topology_load(&session->topology, err) < 0)
        return -1;
    topology_describe(&session->topology, &session->profile.host);
    if (model_load(settings->model, &session->model, err) < 0 ||
        advisor_load(settings, session->from, &session->profile.host, &session->advisor, err) < 0)
        return -1;
    session->probing.topology = &session->topology;
    session->probing.model = &session->model;
    return collector_check_privilege(err);
}

/* Measured before the payload starts, which would disturb it, and only once if it can be kept. */
static int know_memory_system(struct session *session, struct error *err)
{
    const struct settings *settings = session->arguments.settings;
    struct memory_system *memory = &session->probing.memory;
    struct error ignored;
    if (store_load_memory_system(settings, &session->topology, memory))
        return 0;
    if (calibrate_memory_system(&session->topology, memory, err) < 0)
        return -1;
    store_save_memory_system(settings, &session->topology, memory, &ignored);
    return 0;
}

int session_run(struct session *session, FILE *report, struct error *err)
{
    struct profile *profile = &session->profile;
    int interrupt = 0;
    profile->id = store_new_id();
    strings_add_all(&profile->subject.command, &session->plan.command);
    if (know_memory_system(session, err) < 0)
        return -1;
    int result = probe_run(&session->plan, &session->probing, profile, &interrupt, err);
    if (line_open || (interrupt && isatty(STDERR_FILENO)))
        fputc('\n', stderr);
    if (result < 0)
        return interrupt ? 128 + interrupt : -1;

    advise(&session->advisor, profile);
    if (store_save_profile(session->arguments.settings, profile, err) < 0)
        strings_take(&profile->warnings, xformat("The profile was not stored: %s.", err->text));
    report_profile(report, profile);
    AUTO_JSON json_object *json = record_to_json(&profile_record, profile);
    if (output_json(session->arguments.json, json, err) < 0)
        return -1;
    if (interrupt)
        return 128 + interrupt;
    return isnan(profile->run.exit_code) ? 0 : (int)profile->run.exit_code;
}
