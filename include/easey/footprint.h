/* Estimates how much data a program moves about in, from how closely sampled addresses recur. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define FOOTPRINT_HISTORY 1024

/* A zeroed one is empty. */
struct footprint {
    uint64_t addresses[FOOTPRINT_HISTORY];
    size_t count;
};

/*
 * Adds an address. For addresses drawn evenly from a set of data, the result is exponentially
 * distributed, and its mean is the size of the set, however its parts are laid out.
 */
double footprint_add(struct footprint *footprint, uint64_t address);
