/* Fills in a profile's recommendation. */
#pragma once

#include "easey/placement.h"
#include "store/store.h"

struct advisor {
    struct target_list known; /* the candidates come first */
    size_t candidates;
    const struct target *from; /* the rating of the probed node, or NULL */
};

/*
 * The candidates are those in `settings->targets`, or else all known. `from_name` NULL finds the
 * probed node by its CPU. `advisor` must be freed even after an error.
 */
int advisor_load(const struct settings *settings, const char *from_name, const struct host *host,
                 struct advisor *advisor, struct error *err);
const struct target *advisor_find(const struct advisor *advisor, const char *name,
                                  struct error *err);
/* Sets `from` to the rating of this partition, else of this very node, else of its CPU. */
void advisor_locate(struct advisor *advisor, const struct host *host, const char *partition);
/* The same for a stored profile, which may name its target. */
void advisor_recall(struct advisor *advisor, const struct profile *profile);
/* Keeps a rating that is there already. `rating` may be NULL. */
void note_rating(const struct target *rating, struct host *host);
void advisor_free(struct advisor *advisor);

/* Replaces any that it had. */
void advise(const struct advisor *advisor, struct profile *profile);
/* NULL for a class that says nothing. */
const char *kind_of_node(const char *class);
/* For an exclusion that does not depend on a layout. */
char *explain_unfit(enum exclusion exclusion, const struct target *target,
                    const struct workload *work);
