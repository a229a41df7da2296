/* What `run`, `exec` and `attach` share: their options, and all that surrounds the probe. */
#pragma once

#include "cli/pulling.h"
#include "probe/advice.h"
#include "probe/plan.h"
#include "probe/probe.h"

struct session {
    struct arguments arguments;
    const char *from;
    struct plan_request request;
    struct pulling pulling;
    struct probe_options probing;
    struct pace pace;
    bool full;
    bool continuous;

    struct topology topology;
    struct model_file model;
    struct libraries libraries;
    struct advisor advisor;
    struct launch_plan plan;
    struct scope *joined; /* if set, it is probed, and the plan has only its command */
    struct ranks ranks;
    const char *idle_toolkit; /* "CUDA", if the image has that and was given no GPU */
    struct profile profile;
};

/* Child parsers whose input is the session. The second is for a payload that we start. */
extern const struct argp sampling_argp, payload_argp;

struct session session_new(struct settings *settings, struct error *err);
void session_free(struct session *session);

/* Checks and loads all that can fail, before anything is pulled or started. */
int session_prepare(struct session *session, struct error *err);
/* Probes the plan, then stores and reports. Returns the exit status. */
int session_run(struct session *session, FILE *report, struct error *err);
