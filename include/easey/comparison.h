/* Why one run took longer than another. docs/history.md has the method. */
#pragma once

#include "easey/profile.h"

#include <stdbool.h>

/* A run's wall time, split up. All but the first three are in seconds; what is not known is NAN. */
enum figure {
    FIGURE_GFLOPS,
    FIGURE_GBS,
    FIGURE_IO_BYTES,
    FIGURE_COMPUTE,
    FIGURE_MEMORY,
    FIGURE_IO,
    FIGURE_COMMUNICATION,
    FIGURE_IDLE,
    FIGURE_RUNQUEUE,
    FIGURE_THROTTLED,
    FIGURE_STOLEN,
    FIGURE_SWAP,
    FIGURES_OF_RUN,
};

struct run_figures {
    double of[FIGURES_OF_RUN];
    double seconds; /* their sum: the whole run, or else what was watched */
    bool whole;
};

struct run_figures figures_of(const struct profile *profile);
/* Those of the run with the median time. `count` > 0. */
size_t typical_run(const struct run_figures *runs, size_t count);
/* The share of the samples that would have to move for the hot functions to be the same; NAN if
 * unknown. */
double mix_distance(const struct hotspot_list *a, const struct hotspot_list *b);

enum cause {
    CAUSE_NONE,
    CAUSE_APPLICATION,
    CAUSE_ENVIRONMENT,
    CAUSE_NODE,
    CAUSE_UNEXPLAINED,
    CAUSES
};

#define MAX_EFFECTS 12

struct comparison_result {
    double change; /* of the whole run's time, as a share; NAN unless both are known */
    enum cause cause;
    bool other_work; /* its mix of work, its size or its layout changed */
    struct effect {
        enum cause cause;
        const char *what;
        double share;       /* of the first run's time */
    } effects[MAX_EFFECTS]; /* largest first */
    size_t count;
};

const char *cause_name(enum cause cause);
struct comparison_result compare_runs(const struct profile *before, const struct profile *after);
