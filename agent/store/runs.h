/* An index of the runs that finished, so that a forecast need not read every profile. */
#pragma once

#include "easey/profile.h"
#include "store/settings.h"

#define RECALLED_RUNS 10

/* Does nothing unless the payload finished with status 0. */
int runs_remember(const struct settings *settings, const struct profile *profile,
                  struct error *err);
/* The times of the latest such runs of this image and command, on this kind of CPU. */
size_t runs_recall(const struct settings *settings, const struct profile *profile,
                   double seconds[RECALLED_RUNS]);
