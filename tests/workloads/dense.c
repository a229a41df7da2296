/* Dense linear algebra. */
#include "kernel.h"

#include <math.h>

#define TILE ((size_t)32)

static void prepare_vectors(struct data *d)
{
    d->n = d->bytes / (3 * sizeof(double));
    d->a = new_doubles(d, d->n);
    d->b = new_doubles(d, d->n);
    d->c = new_doubles(d, d->n);
}

static inline __attribute__((always_inline)) void triad_range(struct data *d, struct range r,
                                                              int work)
{
    double *restrict a = d->a;
    const double *restrict b = d->b;
    const double *restrict c = d->c;
    for (size_t i = r.from; i < r.to; i++) {
        double x = b[i] + 3.0 * c[i];
#pragma GCC unroll 16
        for (int k = 0; k < work; k++)
            x = x * 0.999 + 0.001;
        a[i] = x;
    }
}

/* Constant amounts of work let the compiler vectorise the loop at each intensity. */
static size_t triad(struct data *d)
{
    struct range r = next_range(d, STEP, d->n);
    if (d->work == 0)
        triad_range(d, r, 0);
    else if (d->work <= 2)
        triad_range(d, r, 2);
    else if (d->work <= 8)
        triad_range(d, r, 8);
    else
        triad_range(d, r, 16);
    return r.to - r.from;
}

static size_t dot(struct data *d)
{
    struct range r = next_range(d, STEP, d->n);
    double sum = 0;
    for (size_t i = r.from; i < r.to; i++)
        sum += d->a[i] * d->b[i] * d->c[i];
    d->result = sum;
    return r.to - r.from;
}

/* The edge is an odd number of tiles, so that columns do not share a few cache sets. */
static size_t edge_for(size_t bytes, size_t matrices)
{
    size_t edge = (size_t)sqrt((double)bytes / (double)(matrices * sizeof(double)));
    return (edge / TILE | 1) * TILE;
}

static void prepare_matrices(struct data *d)
{
    d->n = edge_for(d->bytes, 3);
    d->a = new_doubles(d, d->n * d->n);
    d->b = new_doubles(d, d->n * d->n);
    d->c = new_doubles(d, d->n * d->n);
}

static size_t gemm_naive(struct data *d)
{
    size_t n = d->n;
    struct range r = next_range(d, TILE, n * n);
    for (size_t cell = r.from; n > 0 && cell < r.to; cell++) {
        const double *row = d->a + cell / n * n;
        const double *column = d->b + cell % n;
        double sum = 0;
        for (size_t k = 0; k < n; k++)
            sum += row[k] * column[k * n];
        d->c[cell] = sum;
    }
    return (r.to - r.from) * n;
}

static size_t gemm_tiled(struct data *d)
{
    size_t n = d->n;
    size_t tiles = n / TILE;
    size_t tile = next_range(d, 1, tiles * tiles * tiles).from;
    size_t i0 = tile / (tiles * tiles) * TILE;
    size_t k0 = tile / tiles % tiles * TILE;
    size_t j0 = tile % tiles * TILE;
    for (size_t i = i0; i < i0 + TILE; i++) {
        double *restrict out = d->c + i * n + j0;
        for (size_t k = k0; k < k0 + TILE; k++) {
            const double *restrict in = d->b + k * n + j0;
            double factor = d->a[i * n + k];
            for (size_t j = 0; j < TILE; j++)
                out[j] += factor * in[j];
        }
    }
    return TILE * TILE * TILE;
}

static void prepare_matrix_and_vectors(struct data *d)
{
    d->n = edge_for(d->bytes, 1);
    d->a = new_doubles(d, d->n * d->n);
    d->b = new_doubles(d, d->n);
    d->c = new_doubles(d, d->n);
}

static size_t gemv(struct data *d)
{
    size_t n = d->n;
    struct range r = next_range(d, TILE, n);
    double *restrict y = d->c;
    for (size_t j = r.from; j < r.to; j++) {
        const double *restrict column = d->a + j * n;
        double x = d->b[j];
        for (size_t i = 0; i < n; i++)
            y[i] += x * column[i];
    }
    return (r.to - r.from) * n;
}

/* The inner step of an unblocked LU factorisation. */
static size_t rank_update(struct data *d)
{
    size_t n = d->n;
    struct range r = next_range(d, TILE, n);
    const double *restrict pivot_row = d->b;
    for (size_t i = r.from; i < r.to; i++) {
        double *restrict row = d->a + i * n;
        double factor = d->c[i] * 1e-9;
        for (size_t j = 0; j < n; j++)
            row[j] -= factor * pivot_row[j];
    }
    return (r.to - r.from) * n;
}

static size_t transpose_add(struct data *d)
{
    size_t n = d->n;
    struct range r = next_range(d, 8, n);
    for (size_t i = r.from; i < r.to; i++)
        for (size_t j = 0; j < n; j++)
            d->c[i * n + j] = churn(d->a[i * n + j] + d->b[j * n + i], d->work);
    return (r.to - r.from) * n;
}

const struct kernel dense_kernels[] = {
    {"triad", prepare_vectors, triad, false},
    {"dot", prepare_vectors, dot, false},
    {"gemm-naive", prepare_matrices, gemm_naive, false},
    {"gemm-tiled", prepare_matrices, gemm_tiled, false},
    {"gemv", prepare_matrix_and_vectors, gemv, false},
    {"rank-update", prepare_matrix_and_vectors, rank_update, false},
    {"transpose", prepare_matrices, transpose_add, false},
    {0},
};
