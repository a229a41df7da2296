/* A kind of node, measured or declared. What is not known is NAN or NULL. */
#pragma once

#include <stddef.h>

#define TARGET_SCHEMA "easey-probe/target/1"

struct rating_point {
    double cores;
    double value;
};

struct rating_curve {
    struct rating_point *items;
    size_t count;
};

/* A score for one core and for the whole node, and optionally for core counts in between. */
struct rating {
    double core;
    double node;
    struct rating_curve curve;
};

struct target {
    char *name;
    char *source;
    double cores;
    struct rating compute_gflops;
    struct rating bandwidth_gbs;
    char *cpu;
    char *arch;
    char *partition;
    double llc_bytes;
    double memory_bytes;
    double gpus;
};

struct target_list {
    struct target *items;
    size_t count;
};
