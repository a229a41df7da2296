/* Monte Carlo methods. */
#include "kernel.h"

#include <math.h>

static void prepare_table(struct data *d)
{
    d->n = d->bytes / sizeof(double);
    d->a = new_doubles(d, d->n);
}

/* Particle transport: each cross section decides which one is looked up next. */
static size_t transport(struct data *d)
{
    uint64_t random = d->random;
    for (size_t i = 0; i < STEP / 8; i++) {
        size_t at = random_below(&random, d->n - 1);
        double section = churn(0.5 * (d->a[at] + d->a[at + 1]), 4 * d->work);
        random += (uint64_t)(int64_t)(section * 1024);
    }
    d->random = random;
    return STEP / 8;
}

static size_t tally(struct data *d)
{
    uint64_t random = d->random;
    for (size_t i = 0; i < STEP; i++) {
        size_t bin = random_below(&random, d->n);
        d->a[bin] += churn((double)(uint32_t)bin, d->work);
    }
    d->random = random;
    return STEP;
}

/* Independent look-ups, which the processor can overlap. */
static size_t lookup(struct data *d)
{
    uint64_t random = d->random;
    double sum = 0;
    for (size_t i = 0; i < STEP; i++)
        sum += churn(d->a[random_below(&random, d->n)], d->work);
    d->random = random;
    d->result = sum;
    return STEP;
}

static size_t paths(struct data *d)
{
    struct range r = next_range(d, STEP / 4, d->n);
    for (size_t i = r.from; i < r.to; i++) {
        double noise = (double)(uint32_t)next_random(&d->random) * 0x1p-32;
        d->a[i] = 1.5 + 0.5 * sin(d->a[i] * exp(noise));
    }
    return r.to - r.from;
}

const struct kernel montecarlo_kernels[] = {
    {"transport", prepare_table, transport, false},
    {"tally", prepare_table, tally, false},
    {"shared-table", prepare_table, lookup, true},
    {"paths", prepare_table, paths, false},
    {0},
};
