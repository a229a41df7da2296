/* N-body methods. A body is x, y, z and mass. */
#include "kernel.h"

#include <math.h>

#define NEIGHBOURS ((size_t)8)
#define BODY_BYTES (4 * sizeof(double))

static void prepare_bodies(struct data *d)
{
    d->n = d->bytes / BODY_BYTES;
    d->a = new_doubles(d, 4 * d->n);
}

static inline double distance_squared(const double *p, const double *q)
{
    double dx = p[0] - q[0];
    double dy = p[1] - q[1];
    double dz = p[2] - q[2];
    return dx * dx + dy * dy + dz * dz + 1e-3;
}

static size_t direct(struct data *d)
{
    struct range r = next_range(d, STEP, d->n);
    const double *body = d->a + 4 * random_below(&d->random, d->n);
    double force = 0;
    for (size_t j = r.from; j < r.to; j++) {
        double r2 = distance_squared(body, d->a + 4 * j);
        force += d->a[4 * j + 3] / (r2 * sqrt(r2));
    }
    d->result = force;
    return r.to - r.from;
}

static void prepare_lists(struct data *d, size_t reach)
{
    d->n = d->bytes / (BODY_BYTES + sizeof(double) + NEIGHBOURS * sizeof(uint32_t));
    d->a = new_doubles(d, 4 * d->n);
    d->b = new_doubles(d, d->n);
    d->index = new_indexes(d, d->n * NEIGHBOURS, d->n, reach);
}

static void prepare_unsorted(struct data *d)
{
    prepare_lists(d, 0);
}

static void prepare_sorted(struct data *d)
{
    prepare_lists(d, 512);
}

static size_t lennard_jones(struct data *d)
{
    struct range r = next_range(d, STEP / NEIGHBOURS, d->n);
    for (size_t i = r.from; i < r.to; i++) {
        double force = 0;
        for (size_t k = i * NEIGHBOURS; k < (i + 1) * NEIGHBOURS; k++) {
            double inverse = 1 / distance_squared(d->a + 4 * i, d->a + 4 * (size_t)d->index[k]);
            double sixth = inverse * inverse * inverse;
            force += churn(sixth * (sixth - 0.5) * inverse, d->work);
        }
        d->b[i] = force;
    }
    return r.to - r.from;
}

/* Walks from the root of a binary tree of cells to a leaf. The unit is one cell. */
static size_t tree_walk(struct data *d)
{
    size_t visits = 0;
    double force = 0;
    while (visits < STEP) {
        uint64_t path = next_random(&d->random);
        for (size_t cell = 1; cell < d->n; visits++, path >>= 1) {
            const double *centre = d->a + 4 * cell;
            force += churn(centre[3] / distance_squared(d->a, centre), d->work);
            cell = 2 * cell + ((path & 1) ^ (centre[0] > 1.5));
        }
    }
    d->result = force;
    return visits;
}

const struct kernel nbody_kernels[] = {
    {"nbody-direct", prepare_bodies, direct, false},
    {"md-unsorted", prepare_unsorted, lennard_jones, false},
    {"md-sorted", prepare_sorted, lennard_jones, false},
    {"tree-walk", prepare_bodies, tree_walk, false},
    {0},
};
