/* The one loop: start the payload held, attach, release, sample, stop. */
#pragma once

#include "easey/observation.h"
#include "host/topology.h"
#include "launch/launch.h"
#include "profile/model_file.h"

struct probe_options {
    double duration; /* in seconds; INFINITY lets the payload finish */
    bool stop_when_stable;
    const char *btf;
    size_t ring_bytes;
    const struct model_file *model;
    const struct topology *topology;
    struct memory_system memory;
    /* Takes a container's output. */
    void (*on_output)(const char *data, size_t size);
};

/*
 * Fills in all that the run shows, which is all of the profile but its id, subject, host and
 * recommendation. `*interrupt` is the signal that cut it short, or 0. Returns with nothing running.
 */
int probe_run(const struct launch_plan *plan, const struct probe_options *options,
              struct profile *profile, int *interrupt, struct error *err);
