/* Unstructured grids: a flux along each edge of a mesh, added to the cells at both ends. */
#include "kernel.h"

#define FIELDS ((size_t)4)
#define EDGES_PER_CELL ((size_t)2)

static void prepare_mesh(struct data *d, size_t reach)
{
    size_t cells = d->bytes / (2 * FIELDS * sizeof(double) + 2 * EDGES_PER_CELL * sizeof(uint32_t));
    d->n = cells * EDGES_PER_CELL;
    d->a = new_doubles(d, cells * FIELDS);
    d->b = new_doubles(d, cells * FIELDS);
    d->index = new_indexes(d, 2 * d->n, cells, reach);
}

static void prepare_shuffled(struct data *d)
{
    prepare_mesh(d, 0);
}

static void prepare_renumbered(struct data *d)
{
    prepare_mesh(d, 128);
}

static size_t edge_flux(struct data *d)
{
    struct range r = next_range(d, STEP / FIELDS, d->n);
    for (size_t edge = r.from; edge < r.to; edge++) {
        size_t left = d->index[2 * edge] * FIELDS;
        size_t right = d->index[2 * edge + 1] * FIELDS;
        double speed = churn(d->a[left] + d->a[right], d->work);
        for (size_t f = 0; f < FIELDS; f++) {
            double flux = speed * (d->a[left + f] - d->a[right + f]);
            d->b[left + f] -= flux;
            d->b[right + f] += flux;
        }
    }
    return r.to - r.from;
}

const struct kernel unstructured_kernels[] = {
    {"mesh-shuffled", prepare_shuffled, edge_flux, false},
    {"mesh-renumbered", prepare_renumbered, edge_flux, false},
    {0},
};
