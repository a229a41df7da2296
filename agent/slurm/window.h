/* One look at a job, from a process of its own, so that nothing stays loaded between windows. */
#pragma once

#include "probe/advice.h"
#include "probe/probe.h"
#include "slurm/config.h"

/* What every window needs. Starts zeroed. */
struct lookout {
    struct settings settings;
    struct topology topology;
    struct model_file model;
    struct libraries libraries;
    struct advisor advisor;
    struct memory_system memory;
    bool memory_is_assumed;
    struct profile here; /* only its host */
};

/* `lookout` must be freed even after an error. */
int lookout_load(struct lookout *lookout, const char *partition, struct error *err);
void lookout_free(struct lookout *lookout);

/* 1 with a profile; 0 if the job had no process. `window` must be freed in any case. */
int window_take(const struct lookout *lookout, const char *cgroup, double seconds,
                struct profile *window, struct error *err);
