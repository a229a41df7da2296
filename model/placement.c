#include "easey/placement.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static double between(struct rating_point a, struct rating_point b, double cores)
{
    return a.value + (b.value - a.value) * (cores - a.cores) / (b.cores - a.cores);
}

double rating_at(const struct rating *rating, double node_cores, double cores)
{
    if (cores >= node_cores)
        return rating->node;
    /* With only the two ends, cores add up until they reach what the node can give. */
    if (rating->curve.count == 0 && rating->core * node_cores >= rating->node)
        return fmin(rating->core * cores, rating->node);
    struct rating_point low = {1, rating->core};
    for (size_t i = 0; i < rating->curve.count; i++) {
        if (rating->curve.items[i].cores >= cores)
            return between(low, rating->curve.items[i], cores);
        low = rating->curve.items[i];
    }
    return between(low, (struct rating_point){node_cores, rating->node}, cores);
}

double speedup_with(const struct time_shares *time, double core_factor, double bandwidth_factor)
{
    double unchanged = time->io + time->communication + time->idle;
    return 1 / ((time->compute + time->kernel) / core_factor + time->memory / bandwidth_factor +
                unchanged);
}

/* The speed of one copy of the work, on `cores` cores, while `copies` share the node. */
struct speed {
    double compute;
    double bandwidth;
};

static struct speed speed_on(const struct target *target, double cores, double copies)
{
    return (struct speed){
        rating_at(&target->compute_gflops, target->cores, cores * copies) / copies,
        rating_at(&target->bandwidth_gbs, target->cores, cores * copies) / copies};
}

static struct speed average_speed(const struct target_list *targets, double cores)
{
    struct speed mean = {1, 1};
    for (size_t i = 0; i < targets->count; i++) {
        struct speed speed = speed_on(&targets->items[i], cores, 1);
        mean.compute *= pow(speed.compute, 1 / (double)targets->count);
        mean.bandwidth *= pow(speed.bandwidth, 1 / (double)targets->count);
    }
    return mean;
}

static double throughput(const struct workload *work, struct speed measured,
                         const struct target *target, double cores, bool filled)
{
    double copies = filled ? fmax(1, floor(target->cores / cores)) : 1;
    if (work->peak_bytes * copies > target->memory_bytes)
        copies = fmax(1, floor(target->memory_bytes / work->peak_bytes));
    struct speed speed = speed_on(target, cores, copies);
    return copies * speedup_with(&work->time, speed.compute / measured.compute,
                                 speed.bandwidth / measured.bandwidth);
}

static enum exclusion exclusion_of(const struct workload *work, const struct target *target)
{
    if (work->arch && target->arch && strcmp(work->arch, target->arch) != 0)
        return EXCLUDED_FOR_ARCH;
    if (work->uses_gpu && !(target->gpus > 0))
        return EXCLUDED_FOR_GPU;
    return work->peak_bytes > target->memory_bytes ? EXCLUDED_FOR_MEMORY : NOT_EXCLUDED;
}

static int best_first(const void *left, const void *right)
{
    const struct placement *a = left;
    const struct placement *b = right;
    if (!a->exclusion != !b->exclusion)
        return a->exclusion ? 1 : -1;
    if (a->speedup != b->speedup)
        return a->speedup < b->speedup ? 1 : -1;
    if (a->full_node_speedup != b->full_node_speedup)
        return a->full_node_speedup < b->full_node_speedup ? 1 : -1;
    return strcmp(a->target->name, b->target->name);
}

void place(const struct workload *work, const struct target *from,
           const struct target_list *targets, struct placement *out)
{
    double cores = fmax(1, round(work->busy_cores));
    struct speed measured = from ? speed_on(from, cores, 1) : average_speed(targets, cores);
    double filled_here = from ? throughput(work, measured, from, cores, true) : 1;
    for (size_t i = 0; i < targets->count; i++) {
        const struct target *target = &targets->items[i];
        /* Rounded, so that a near tie is settled by the full node and not by noise. */
        out[i] = (struct placement){
            .target = target,
            .exclusion = exclusion_of(work, target),
            .speedup = round(100 * throughput(work, measured, target, cores, false)) / 100,
            .full_node_speedup =
                round(100 * throughput(work, measured, target, cores, true) / filled_here) / 100,
        };
        if (work->uses_gpu)
            out[i].speedup = out[i].full_node_speedup = target->gpus > 0 ? target->gpus : 0;
    }
    if (targets->count)
        qsort(out, targets->count, sizeof *out, best_first);
    for (size_t i = 0; (!from || work->uses_gpu) && i < targets->count; i++)
        out[i].speedup = out[i].full_node_speedup = NAN;
}
