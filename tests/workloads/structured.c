/* Structured grids. Rows keep their length and the grid grows by rows. */
#include "kernel.h"

#define ROW ((size_t)136)
#define PLANE (ROW * 40)
#define DIRECTIONS ((size_t)9)

static void prepare_grids(struct data *d)
{
    d->n = d->bytes / (2 * sizeof(double));
    d->a = new_doubles(d, d->n + 2 * PLANE);
    d->b = new_doubles(d, d->n + 2 * PLANE);
}

static size_t finish_sweep(struct data *d, struct range r)
{
    if (d->cursor == 0) {
        double *old = d->a;
        d->a = d->b;
        d->b = old;
    }
    return r.to - r.from;
}

static size_t stencil_2d(struct data *d)
{
    struct range r = next_range(d, STEP, d->n);
    const double *restrict in = d->a;
    double *restrict out = d->b;
    for (size_t i = r.from + PLANE; i < r.to + PLANE; i++)
        out[i] = 0.25 * (in[i - 1] + in[i + 1] + in[i - ROW] + in[i + ROW]);
    return finish_sweep(d, r);
}

static size_t stencil_3d(struct data *d)
{
    struct range r = next_range(d, STEP, d->n);
    const double *restrict in = d->a;
    double *restrict out = d->b;
    for (size_t i = r.from + PLANE; i < r.to + PLANE; i++)
        out[i] = 0.4 * in[i] + 0.1 * (in[i - 1] + in[i + 1] + in[i - ROW] + in[i + ROW] +
                                      in[i - PLANE] + in[i + PLANE]);
    return finish_sweep(d, r);
}

static void prepare_lattice(struct data *d)
{
    d->n = d->bytes / (2 * DIRECTIONS * sizeof(double)) | 1;
    d->a = new_doubles(d, DIRECTIONS * d->n + 2 * PLANE);
    d->b = new_doubles(d, DIRECTIONS * d->n + 2 * PLANE);
}

/* Lattice Boltzmann: eighteen streams at once. */
static size_t lattice(struct data *d)
{
    struct range r = next_range(d, STEP / 8, d->n);
    const double *restrict in = d->a;
    double *restrict out = d->b;
    size_t n = d->n;
    for (size_t i = r.from; i < r.to; i++) {
        double density = 0;
        for (size_t q = 0; q < DIRECTIONS; q++)
            density += in[q * n + i];
        density = churn(density / DIRECTIONS, d->work);
        for (size_t q = 0; q < DIRECTIONS; q++)
            out[q * n + i + q / 3 * ROW + q % 3] = 0.4 * in[q * n + i] + 0.6 * density;
    }
    return finish_sweep(d, r);
}

const struct kernel structured_kernels[] = {
    {"stencil-2d", prepare_grids, stencil_2d, false},
    {"stencil-3d", prepare_grids, stencil_3d, false},
    {"lattice", prepare_lattice, lattice, false},
    {0},
};
