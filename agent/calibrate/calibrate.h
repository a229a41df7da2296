/* Measures the node. */
#pragma once

#include "easey/observation.h"
#include "easey/target.h"
#include "host/topology.h"

#include <stdint.h>

struct calibration {
    /* Optional. */
    void (*progress)(const char *step, uint64_t done, uint64_t total);
    bool ends_only; /* one core and all, with no curve between */
    /* Set by the run: the least share of the time that a trial's threads had their CPUs. */
    double cpu_share;
};

/* Fills in all of an initialised target but its name. Takes 5 to 20 seconds. */
int calibrate_node(const struct topology *topology, struct calibration *calibration,
                   struct target *target, struct error *err);

/* What the model must know of the node. Takes under a second. */
int calibrate_memory_system(const struct topology *topology, struct memory_system *memory,
                            struct error *err);

/* How much of the last-level cache a program can really use. */
double measure_cache_bytes(double reported_bytes, size_t most_bytes);
