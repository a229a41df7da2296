/* Forecasts the time to solution. */
#pragma once

#include "easey/profile.h"

#include <stdbool.h>

#define PROGRESS_POINTS 128

/* How far the payload had come, and when. It thins out to keep its size. Starts zeroed. */
struct progress_log {
    struct progress_point {
        double seconds;
        double done;
    } points[PROGRESS_POINTS];
    size_t count;
    double spacing_seconds;
};

/* Progress that goes backwards starts the log anew, as when a run follows its minimisation. */
void progress_note(struct progress_log *log, double seconds, double done);
/* Whether the pace after `from_seconds` has been watched for long enough to stop the payload. */
bool progress_is_enough(const struct progress_log *log, double from_seconds);

/* Both leave `source` alone, and are false if there is nothing to go by. */
bool forecast_from_progress(const struct progress_log *log, double from_seconds, double total,
                            struct forecast *out);
bool forecast_from_runs(const double *seconds, size_t count, struct forecast *out);
