/* Training kernels: small programs whose work per element does not depend on their size. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Elements per step: long enough to hide the clock, short enough to stop on time. */
#define STEP ((size_t)16384)

/* One thread's data. Each kernel uses the arrays it needs. */
struct data {
    size_t bytes;  /* the working set asked for */
    int work;      /* extra arithmetic per element */
    size_t n;      /* elements, or the edge of a matrix or grid */
    size_t cursor; /* where the next step goes on */
    uint64_t random;
    double *a, *b, *c;
    uint32_t *index;
    void **links;
    volatile double result; /* keeps the compiler from dropping the work */
};

struct kernel {
    const char *name;
    void (*prepare)(struct data *d);
    /* Does a little work and returns how much, in the kernel's own unit. */
    size_t (*step)(struct data *d);
    bool shared; /* all threads read one copy of the data */
};

/* Each list ends with a kernel that has no name. */
extern const struct kernel dense_kernels[], sparse_kernels[], spectral_kernels[], nbody_kernels[],
    structured_kernels[], unstructured_kernels[], montecarlo_kernels[], access_kernels[],
    integer_kernels[], system_kernels[];

void *new_bytes(size_t bytes);
/* Values in [1, 2). */
double *new_doubles(struct data *d, size_t count);
/* Values below `limit`. Entry i lies within `reach` of its own relative position; 0 is anywhere. */
uint32_t *new_indexes(struct data *d, size_t count, size_t limit, size_t reach);

struct range {
    size_t from, to;
};

/* The next `count` of `total` items, starting over at the end. */
static inline struct range next_range(struct data *d, size_t count, size_t total)
{
    struct range r = {d->cursor, d->cursor + count < total ? d->cursor + count : total};
    d->cursor = r.to < total ? r.to : 0;
    return r;
}

static inline uint64_t next_random(uint64_t *state)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return *state >> 32;
}

static inline size_t random_below(uint64_t *state, size_t limit)
{
    return (next_random(state) * limit) >> 32;
}

/* `work` dependent multiply-adds. */
static inline double churn(double x, int work)
{
    for (int i = 0; i < work; i++)
        x = x * 0.999 + 0.001;
    return x;
}
