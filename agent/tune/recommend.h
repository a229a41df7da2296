/* From a profile to the deployments that suit a goal. */
#pragma once

#include "probe/advice.h"
#include "profile/deployment_file.h"
#include "store/policy.h"
#include "store/sweeps.h"

/* What the user adds to a profile. What is not given is NULL, NAN or false. */
struct recommend_request {
    struct wishes wishes;
    struct layout fixed; /* with tasks for each node */
    const char *from;
    const char *target; /* the only candidate */
    const char *sweep;  /* a file */
    double seconds;     /* of the whole run, as it was profiled */
    bool mpi;
    bool openmp;
    bool serial;
    /* Optional. May tighten a target's limits, and says whether it is a candidate. */
    bool (*admit)(struct target *target, const void *context);
    const void *context;
};

struct recommend_request recommend_request_new(void);

/* The advice, and what it rests on. */
struct recommended {
    struct deployment_advice advice;
    struct advisor advisor;
    struct policy policy;
    struct sweep sweep;
    struct application application;
    struct goal goal;
    double longest_seconds; /* the upper end of the whole run's time */
    bool finished;          /* the profile covers the whole run */
};

/* `out` must be freed even after an error. */
int recommend(const struct settings *settings, const struct profile *profile,
              const struct recommend_request *request, struct recommended *out, struct error *err);
void recommended_free(struct recommended *recommended);

/* With margins: for a whole run's peak, and for its predicted time. */
double memory_to_request(double peak_bytes);
double time_to_request(double seconds, bool extrapolated);
