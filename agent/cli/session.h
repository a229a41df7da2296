/* What `run` and `exec` share: their options, and all that surrounds the probe. */
#pragma once

#include "cli/cli.h"
#include "probe/advice.h"
#include "probe/plan.h"
#include "probe/probe.h"

struct session {
    struct arguments arguments;
    const char *from;
    struct plan_request request;
    struct image_options pulling;
    struct probe_options probing;
    struct pace pace;
    bool full;
    bool continuous;

    struct topology topology;
    struct model_file model;
    struct libraries libraries;
    struct advisor advisor;
    struct launch_plan plan;
    struct profile profile;
};

/* A child parser whose input is the session. */
extern const struct argp session_argp;

struct session session_new(struct settings *settings, struct error *err);
void session_free(struct session *session);

/* Checks and loads all that can fail, before anything is pulled or started. */
int session_prepare(struct session *session, struct error *err);
/* Probes the plan, then stores and reports. Returns the exit status. */
int session_run(struct session *session, FILE *report, struct error *err);
