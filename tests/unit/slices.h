/* Tenths of a second of one thread, and a model for which memory_share is the scattered loads'. */
#pragma once

#include "easey/phases.h"

#include "support.h"

static const struct regression model = {.weights = {[SCORE_SCATTERED_LOADS] = 1},
                                        .error_90 = {0.05, 0.2, 0.1}};

#define TENTH(...) ((struct slice){.seconds = 0.1, __VA_ARGS__})
#define WORK(memory_share) \
    TENTH(.decoded_samples = 100, .scores.of[SCORE_SCATTERED_LOADS] = 100 * (memory_share))

static inline void play(struct timeline *timeline, struct slice slice, double seconds)
{
    for (long i = 0; i < lround(10 * seconds); i++)
        timeline_add(timeline, slice);
}

static inline struct timeline *new_timeline(void)
{
    return xcalloc(1, sizeof(struct timeline));
}
