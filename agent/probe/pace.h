/* Follows the payload's progress, by its output or by the calls of a function. */
#pragma once

#include "base/error.h"
#include "easey/forecast.h"
#include "launch/launch.h"

#include <regex.h>

#define PACE_LINE_BYTES 1024

/* Starts zeroed, but for the first three. */
struct pace {
    const char *pattern;
    const char *function;
    double total; /* 0 if progress is not followed */

    regex_t regex;
    bool compiled;
    struct {
        char text[PACE_LINE_BYTES];
        size_t length;
    } lines[OUTPUT_STREAMS];
    double matches;
    struct progress_log log;
};

/* Checks that the first three fit together. */
int pace_prepare(struct pace *pace, struct error *err);
void pace_free(struct pace *pace);

/* Progress is the number in the pattern's first group, or else the count of lines that match. */
void pace_read(struct pace *pace, enum output_stream stream, const char *data, size_t size,
               double seconds);
/* Adds the forecast, or a warning that says why there is none. */
void pace_conclude(const struct pace *pace, double setup_seconds, struct profile *profile);
