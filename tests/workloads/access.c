/* Access patterns that mislead a simple reading of sampled addresses. */
#include "kernel.h"

#include <err.h>
#include <string.h>
#include <sys/mman.h>

#define LINE ((size_t)64)
#define ISLAND_DOUBLES ((size_t)4096)
#define ISLAND_SPACING_DOUBLES (((size_t)1 << 20) + 4616)
#define WINDOW_DOUBLES ((size_t)1 << 17)

/* One cycle through all cache lines, in random order. */
static void prepare_chain(struct data *d)
{
    const size_t stride = LINE / sizeof(void *);
    d->n = d->bytes / LINE;
    d->links = new_bytes(d->bytes);
    for (size_t i = 0; i < d->n; i++)
        d->links[i * stride] = &d->links[i * stride];
    for (size_t i = d->n; i-- > 1;) {
        size_t j = random_below(&d->random, i);
        void *link = d->links[i * stride];
        d->links[i * stride] = d->links[j * stride];
        d->links[j * stride] = link;
    }
}

static size_t chase(struct data *d)
{
    void **at = d->links + d->cursor;
    double x = 1;
    for (size_t i = 0; i < STEP / 8; i++) {
        at = *at;
        x = churn(x, 4 * d->work);
    }
    d->cursor = (size_t)(at - d->links);
    d->result = x;
    return STEP / 8;
}

/* Small arrays that lie megabytes apart. */
static void prepare_islands(struct data *d)
{
    d->n = d->bytes / (ISLAND_DOUBLES * sizeof(double));
    d->a = mmap(NULL, d->n * ISLAND_SPACING_DOUBLES * sizeof(double), PROT_READ | PROT_WRITE,
                MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (d->a == MAP_FAILED)
        err(1, "cannot map %zu arrays", d->n);
    for (size_t island = 0; island < d->n; island++)
        for (size_t i = 0; i < ISLAND_DOUBLES; i++)
            d->a[island * ISLAND_SPACING_DOUBLES + i] = 1;
}

static size_t islands(struct data *d)
{
    uint64_t random = d->random;
    for (size_t i = 0; i < STEP; i++) {
        double *island = d->a + random_below(&random, d->n) * ISLAND_SPACING_DOUBLES;
        island[next_random(&random) % ISLAND_DOUBLES] += 1;
    }
    d->random = random;
    return STEP;
}

static void prepare_array(struct data *d)
{
    d->n = d->bytes / sizeof(double);
    d->a = new_doubles(d, d->n);
}

/* Random updates inside a 1 MiB window that creeps through the array. */
static size_t window(struct data *d)
{
    size_t width = d->n / 2 < WINDOW_DOUBLES ? d->n / 2 : WINDOW_DOUBLES;
    double *base = d->a + next_range(d, (size_t)256 << d->work, d->n - width).from;
    uint64_t random = d->random;
    for (size_t i = 0; i < STEP; i++)
        base[random_below(&random, width)] += 1;
    d->random = random;
    return STEP;
}

/* Light work on a sweep that the prefetcher keeps ahead of. */
static size_t checksum(struct data *d)
{
    struct range r = next_range(d, STEP, d->bytes / sizeof(uint32_t));
    const unsigned char *bytes = (const unsigned char *)d->a;
    uint32_t sum = 0;
    for (size_t i = r.from; i < r.to; i++) {
        uint32_t word = 0;
        memcpy(&word, bytes + i * sizeof word, sizeof word);
        sum = sum * 31 + word;
    }
    d->result = sum;
    return r.to - r.from;
}

/* Reads one value from each cache line. */
static size_t strided(struct data *d)
{
    const size_t stride = LINE / sizeof(double);
    struct range r = next_range(d, STEP, d->n / stride);
    double sum = 0;
    for (size_t i = r.from; i < r.to; i++)
        sum += churn(d->a[i * stride], d->work);
    d->result = sum;
    return r.to - r.from;
}

static size_t string_copy(struct data *d)
{
    struct range r = next_range(d, STEP, d->n / 2);
    const double *from = d->a + r.from;
    double *to = d->a + d->n / 2 + r.from;
    size_t bytes = (r.to - r.from) * sizeof(double);
    __asm__ volatile("rep movsb" : "+S"(from), "+D"(to), "+c"(bytes) : : "memory");
    d->result = churn(d->result, d->work * (int)(r.to - r.from) / 16);
    return r.to - r.from;
}

/* Alternates between a sweep of all the data and arithmetic that needs none of it. */
static size_t alternating(struct data *d)
{
    size_t lines = strided(&(struct data){.a = d->a, .n = d->n, .cursor = d->cursor});
    next_range(d, STEP, d->n * sizeof(double) / LINE);
    d->result = churn(d->result, d->work * (int)lines / 4);
    return lines;
}

/* Probes a hash table, with branches that cannot be predicted. */
static void prepare_hash(struct data *d)
{
    d->n = d->bytes / sizeof(uint32_t);
    d->index = new_indexes(d, d->n, UINT32_MAX, 0);
}

static size_t hash_probe(struct data *d)
{
    uint64_t random = d->random;
    double sum = 0;
    for (size_t i = 0; i < STEP / 4; i++) {
        size_t slot = random_below(&random, d->n);
        while (slot + 1 < d->n && d->index[slot] & 1)
            slot++;
        sum += churn((double)(uint32_t)slot, 4 * d->work);
    }
    d->random = random;
    d->result = sum;
    return STEP / 4;
}

const struct kernel access_kernels[] = {
    {"chase", prepare_chain, chase, false},
    {"islands", prepare_islands, islands, false},
    {"window", prepare_array, window, false},
    {"checksum", prepare_array, checksum, false},
    {"strided", prepare_array, strided, false},
    {"string-copy", prepare_array, string_copy, false},
    {"alternating", prepare_array, alternating, false},
    {"hash-probe", prepare_hash, hash_probe, false},
    {0},
};
