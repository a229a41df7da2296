/* The options that `run`, `exec` and `attach` share. */
#include "cli/session.h"

#include "base/text.h"

#include <stdlib.h>

#define MAX_BUFFER_KIB (1024 * 1024)

static const struct argp_option sampling_options[] = {
    {"duration", KEY_DURATION, "TIME", 0, "Stop after this long: 30, 30s, 5m or 1h", 0},
    {"skip", KEY_SKIP, "TIME", 0,
     "Leave this much of the start out of the verdict and the duration", 0},
    JSON_OPTION,
    {"targets", KEY_TARGETS, "DIR", 0, "Rank only the targets in this directory", 0},
    {"from", KEY_FROM, "NAME", 0, "The target that this node is (default: the one with its CPU)",
     0},
    {"model", KEY_MODEL, "FILE", 0, "Use this model, made by \"train\"", 0},
    TUNLET_OPTION,
    {"campaign", KEY_CAMPAIGN, "NAME", 0, "The campaign that this run is part of", 0},
    {"tag", KEY_TAG, "TAG", 0, "A word to find it by", 0},
    {"after", KEY_AFTER, "ID", 0, "A profile or job of the campaign that it had to wait for", 0},
    {"backend", KEY_BACKEND, "NAME", 0, "auto (default), bpf, which needs root, or perf", 0},
    {"btf", KEY_BTF, "FILE", 0, "The kernel's BTF, if it has none built in", 0},
    {"buffer-kib", KEY_BUFFER, "N", 0, "Size of the sample buffer (default: by the number of CPUs)",
     0},
    {"sampled-cpus", KEY_SAMPLED_CPUS, "N", 0,
     "Sample at most so many busy CPUs at once, in turns (default: 64)", 0},
    {0},
};

static const struct argp_option payload_options[] = {
    {"continuous", KEY_CONTINUOUS, NULL, 0, "Watch all of a long run, and not windows of it", 0},
    {"progress-function", KEY_PROGRESS_FUNCTION, "NAME", 0, "Forecast by the calls of a function",
     0},
    {"tune", KEY_TUNE, NULL, 0, "Run it again with the tunlets' settings, and keep what is faster",
     0},
    {"launcher", KEY_LAUNCHER, "COMMAND", 0, "For --tune: starts several tasks, as in \"sweep\"",
     0},
    {"trial-time", KEY_TRIAL_TIME, "TIME", 0, "For --tune: the length of each run, as in \"sweep\"",
     0},
    {0},
};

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

static error_t parse_backend(const char *value, struct argp_state *state)
{
    static const char *const names[] = {
        [BACKEND_AUTO] = "auto", [BACKEND_BPF] = "bpf", [BACKEND_PERF] = "perf"};
    int backend = text_index(value, names, COUNT_OF(names));
    if (backend < 0)
        return reject(state, "--backend %s: use auto, bpf or perf", value);
    ((struct session *)state->input)->probing.backend = (enum backend_choice)backend;
    return 0;
}

static error_t parse_sampling(int key, char *value, struct argp_state *state)
{
    struct session *session = state->input;
    struct error *err = session->arguments.err;
    switch (key) {
    case KEY_DURATION:
        return parse_time("--duration", value, false, &session->probing.duration, err) < 0 ? EINVAL
                                                                                           : 0;
    case KEY_SKIP:
        return parse_time("--skip", value, true, &session->probing.skip, err) < 0 ? EINVAL : 0;
    case KEY_TARGETS:
        override_setting(&session->arguments.settings->targets, value);
        return 0;
    case KEY_MODEL:
        override_setting(&session->arguments.settings->model, value);
        return 0;
    case KEY_FROM:
        session->from = value;
        return 0;
    case KEY_CAMPAIGN:
        override_setting(&session->profile.campaign.name, value);
        return 0;
    case KEY_TAG:
    case KEY_AFTER:
        strings_split(key == KEY_TAG ? &session->profile.campaign.tags
                                     : &session->profile.campaign.after,
                      value, ",");
        return 0;
    case KEY_TUNLET:
        strings_add(&session->requested_tunlets, value);
        return 0;
    case KEY_BTF:
        session->probing.btf = value;
        return 0;
    case KEY_BACKEND:
        return parse_backend(value, state);
    case KEY_BUFFER:
        return parse_buffer(value, state);
    case KEY_SAMPLED_CPUS:
        return parse_count("--sampled-cpus", value, &session->probing.sampled_cpus, err) < 0
                   ? EINVAL
                   : 0;
    case KEY_JSON:
        return parse_common(key, value, state);
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static error_t parse_payload(int key, char *value, struct argp_state *state)
{
    struct session *session = state->input;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = session;
        state->child_inputs[1] = state->child_inputs[2] = &session->starting;
        state->child_inputs[3] = &session->arguments;
        return 0;
    case KEY_CONTINUOUS:
        session->continuous = true;
        return 0;
    case KEY_PROGRESS_FUNCTION:
        session->starting.pace.function = value;
        return *value ? 0 : reject(state, "--progress-function has no name; give the function's");
    case KEY_TUNE:
        session->tune = true;
        return 0;
    case KEY_LAUNCHER:
        session->launcher = value;
        return 0;
    case KEY_TRIAL_TIME:
        return parse_time("--trial-time", value, false, &session->trial_seconds,
                          session->arguments.err) < 0
                   ? EINVAL
                   : 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

const struct argp sampling_argp = {.options = sampling_options, .parser = parse_sampling};
const struct argp payload_argp = {.options = payload_options,
                                  .parser = parse_payload,
                                  .children = (const struct argp_child[]){{.argp = &sampling_argp},
                                                                          {.argp = &starting_argp},
                                                                          {.argp = &progress_argp},
                                                                          {.argp = &remote_argp},
                                                                          {0}}};
