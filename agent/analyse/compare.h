/* What surrounds a comparison: the run to compare with, what differs, and who else was there. */
#pragma once

#include "analyse/query.h"

/* The typical one of the last runs of the same thing, and how many there were. Initialises
 * `typical`. */
int compare_find_history(const struct settings *settings, const struct profile *profile,
                         struct profile *typical, size_t *runs, struct strings *problems,
                         struct error *err);
/* The facts that differ. */
struct table compare_changes(const struct profile *before, const struct profile *after);
/* The other jobs on its nodes at its time, as far as we may read their profiles. */
int compare_neighbours(const struct settings *settings, const struct profile *profile,
                       struct table *neighbours, struct error *err);
