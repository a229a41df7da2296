/* Predicts how a profiled run would do on other kinds of node. */
#pragma once

#include "easey/profile.h"
#include "easey/target.h"

#include <stdbool.h>

/* What the profile says of the work. */
struct workload {
    struct time_shares time;
    double busy_cores;
    double peak_bytes;
    const char *arch;
    bool uses_gpu; /* then cores and memory give no speed-up */
};

enum exclusion {
    NOT_EXCLUDED,
    EXCLUDED_FOR_ARCH,
    EXCLUDED_FOR_MEMORY,
    EXCLUDED_FOR_GPU,
};

struct placement {
    const struct target *target;
    enum exclusion exclusion;
    double speedup;           /* with as many busy cores as in the profile */
    double full_node_speedup; /* in work per node, with both nodes filled with copies */
};

/* The score of `cores` cores together. */
double rating_at(const struct rating *rating, double node_cores, double cores);

/* The speed-up if cores and memory were faster by these factors. */
double speedup_with(const struct time_shares *time, double core_factor, double bandwidth_factor);

/*
 * Fills `out`, one per target, best first and the excluded last. `from` is the node that the
 * profile was taken on. If that is NULL, the order is against an average of the targets, and the
 * speed-ups are NAN. So are those of work on a GPU, whose order is by the number of GPUs.
 */
void place(const struct workload *work, const struct target *from,
           const struct target_list *targets, struct placement *out);
