/* One verdict for all the ranks of a launch. */
#pragma once

#include "easey/verdict.h"
#include "probe/ranks.h"

/* The first rank's `found` and `profile` take in the others'. The others hand theirs in. */
void merge_ranks(const struct ranks *ranks, bool cut_short, const struct regression *model,
                 struct assessment *found, struct profile *profile);
