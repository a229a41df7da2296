#include "easey/rota.h"

#include "easey/events.h"

#include <math.h>
#include <stdlib.h>

/* A slice's edges are not exact, so a full node can seem a little more than full. */
#define SLACK 1.05

bool rota_samples(const struct rota *rota, size_t cpu)
{
    return cpu >= rota->count || rota->cpus[cpu].group == rota->turn;
}

static int busiest_first(const void *left, const void *right)
{
    const struct rota_cpu *a = *(const struct rota_cpu *const *)left;
    const struct rota_cpu *b = *(const struct rota_cpu *const *)right;
    return a->load != b->load ? (a->load < b->load) - (a->load > b->load) : (a > b) - (a < b);
}

static void deal(struct rota *rota)
{
    double busy_cores = 0;
    for (size_t i = 0; i < rota->count; i++)
        busy_cores += fmin(1, rota->cpus[i].load);
    size_t turns = (size_t)fmax(1, ceil(busy_cores / rota->most_at_once / SLACK));
    if (rota->count == 0 || (turns == 1 && rota->turns == 1))
        return;
    size_t size = sizeof(struct rota_cpu *);
    struct rota_cpu **order = calloc(rota->count, size);
    if (!order)
        return;
    for (size_t i = 0; i < rota->count; i++)
        order[i] = &rota->cpus[i];
    qsort(order, rota->count, size, busiest_first);
    for (size_t i = 0; i < rota->count; i++)
        order[i]->group = i % turns;
    rota->turns = turns;
    free(order);
}

bool rota_advance(struct rota *rota, double seconds)
{
    for (struct rota_cpu *cpu = rota->cpus; cpu < rota->cpus + rota->count; cpu++) {
        if (cpu->group == rota->turn)
            cpu->load = cpu->samples / (seconds * EASEY_SAMPLE_HZ);
        cpu->samples = 0;
    }
    rota->turn = (rota->turn + 1) % rota->turns;
    if (rota->turn == 0)
        deal(rota);
    return rota->turn == 0;
}
