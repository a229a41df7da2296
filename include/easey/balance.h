/* How evenly the work is shared between processes, and between the threads of each. */
#pragma once

#include "easey/profile.h"

#include <stdint.h>

/* One thread, in the steady state. */
struct thread_work {
    uint32_t pid;
    double work_samples;
    double spin_samples;
    double first_seconds; /* when it was first and last sampled */
    double last_seconds;
};

/* Reorders `threads`. An imbalance is NAN unless at least two work side by side. */
struct balance find_balance(struct thread_work *threads, size_t count);
