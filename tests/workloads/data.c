/* Allocates and fills the kernels' arrays. */
#include "kernel.h"

#include <err.h>
#include <stdlib.h>
#include <string.h>

void *new_bytes(size_t bytes)
{
    void *memory = NULL;
    if (posix_memalign(&memory, 64, bytes + 64) != 0)
        errx(1, "cannot allocate %zu bytes", bytes);
    return memset(memory, 1, bytes + 64);
}

double *new_doubles(struct data *d, size_t count)
{
    double *values = new_bytes(count * sizeof *values);
    uint64_t random = d->random;
    for (size_t i = 0; i < count; i++)
        values[i] = 1.0 + (double)(uint32_t)next_random(&random) * 0x1p-32;
    d->random = random;
    return values;
}

uint32_t *new_indexes(struct data *d, size_t count, size_t limit, size_t reach)
{
    uint32_t *indexes = new_bytes(count * sizeof *indexes);
    double scale = (double)limit / (double)count;
    if (reach == 0 || reach > limit)
        reach = limit;
    for (size_t i = 0; i < count; i++) {
        size_t index = (size_t)((double)i * scale) + random_below(&d->random, reach);
        indexes[i] = (uint32_t)(index < limit ? index : index - limit);
    }
    return indexes;
}
