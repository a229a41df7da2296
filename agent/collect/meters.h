/* Finds named functions in the payload's processes, and has the collector meter them. */
#pragma once

#include "base/map.h"
#include "collect/collector.h"

/* One function in one process. */
struct metered {
    size_t slot;
    pid_t pid;
    uint64_t file;
    double seconds; /* when it was attached; after meters_finish, for how long */
    struct easey_calls calls;
};

struct metered_list {
    struct metered *items;
    size_t count;
};

/* Starts zeroed, but for the first two. */
struct meters {
    const struct meter_list *wanted;
    struct collector *collector;
    struct metered_list found;
    struct map offsets; /* by file, those of all the functions */
    size_t turn;
    bool full; /* so some processes were left out */
};

/* A call looks at a few processes, and the next goes on from there. */
int meters_search(struct meters *meters, struct scope *scope, double seconds, struct error *err);
/* Of the first process that has the function. */
double meters_calls(const struct meters *meters, size_t slot);
void meters_finish(struct meters *meters, double seconds);
void meters_free(struct meters *meters);
