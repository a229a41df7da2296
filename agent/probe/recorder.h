/* Gathers samples and counters into the timeline's slices. */
#pragma once

#include "collect/collector.h"
#include "collect/resolver.h"
#include "easey/timeline.h"
#include "host/topology.h"

struct recorder {
    struct timeline timeline;
    struct resolver *resolver;
    struct counters counters; /* as the last slice ended */
    double seconds;           /* the same */
    double samples;

    const struct topology *topology;
    struct locality *locality;
    struct slice open;
    double *samples_by_cache;
};

struct recorder *recorder_new(const struct topology *topology, const struct memory_system *memory);
void recorder_free(struct recorder *recorder);

void recorder_on_sample(void *recorder, const struct easey_sample *sample);
/* Both figures count from the payload's start. */
void recorder_end_slice(struct recorder *recorder, struct counters counters, double seconds);
