/* Scores each sample for signs of waiting on memory. docs/model.md has the method. */
#pragma once

#include "easey/footprint.h"
#include "easey/sweeps.h"

enum score {
    SCORE_SCATTERED_LOADS,
    SCORE_SCATTERED_STORES,
    SCORE_LOOP_STALLS,
    SCORE_SWEEP_TRAFFIC,
    SCORE_SWEEP_STALLS,
    SCORE_PAGE_STALLS,
    SCORES,
};

/* Sums over samples. */
struct scores {
    double of[SCORES];
    double loads;       /* samples just after any access off the stack */
    double size_weight; /* of the stalls, and of the logarithms of their working sets in bytes */
    double log_sizes;
    double reached; /* the same two for all accesses, whether they miss or not */
    double log_reaches;
};

/* The payload as a whole, just now. */
struct usage {
    double resident_bytes;
    double busy_cores;
    double caches; /* last-level ones in use */
};

#define LOCALITY_THREADS 1024
#define LOCALITY_STREAMS 4096

/* What is remembered between samples. Entries that collide replace each other. Starts zeroed. */
struct locality {
    struct memory_system memory;
    struct usage usage;
    struct footprint footprint;
    double cached_share;      /* of recent stalls with a known address */
    double sweep_stall_share; /* of recent samples in sweeps */
    struct trail trails[LOCALITY_THREADS];
    struct stream {
        uint64_t key;
        double samples;
        double log_reach;
        double unmapped_share; /* of its recent stalls */
    } streams[LOCALITY_STREAMS];
};

/* Working sets of these multiples of the cache never and always miss it. */
#define CACHED_UP_TO 0.4
#define UNCACHED_FROM 1.4

double miss_chance(double working_set_bytes, double cache_bytes);

void locality_add(struct locality *locality, const struct observation *observation,
                  struct scores *scores);
