/* The trade-off between time and cost: the owner's file, and what a user asks for within it. */
#pragma once

#include "easey/tradeoff.h"
#include "profile/record.h"
#include "store/settings.h"

/* Speed-ups from which a gain is small, medium and large. A NULL class or target is any. */
struct threshold {
    char *class_name;
    char *target;
    double small;
    double medium;
    double large;
};

struct thresholds {
    struct threshold *items;
    size_t count;
};

/* Adds "[class:NAME,][target:NAME=]SMALL,MEDIUM,LARGE". */
int thresholds_parse(const char *text, struct thresholds *thresholds, struct error *err);

/* What is not set is NULL or NAN. */
struct policy {
    char *objective; /* these two are defaults */
    double weight;
    double max_weight;
    double max_nodes;
    double max_hours;
    double max_node_hours;
    struct named_numbers cost_weights;
    struct thresholds thresholds;
};

extern const struct record policy_record;

/* The site's file, then the one that the settings name. `policy` must be freed even after an error.
 */
int policy_load(const struct settings *settings, struct policy *policy, struct error *err);
void policy_free(struct policy *policy);

/* The weight of time in an objective; NAN for "energy". */
int objective_weight(const char *objective, double *weight, struct error *err);

/* A user's flags. */
struct wishes {
    const char *objective;
    double weight;
    double deadline_seconds;
    double max_nodes;
};

/* Gives the objective's name. The goal borrows from the policy; `notes` get what it overruled. */
const char *policy_apply(const struct policy *policy, const struct wishes *wishes,
                         struct goal *goal, struct strings *notes);
