#include "easey/speed.h"

#include "easey/locality.h"

#include <math.h>
#include <string.h>

/* A core that waits for scattered loads moves at most this share of what a streaming one does. */
#define SCATTERED_TRAFFIC 0.5
/* Time at a load that no longer finds its data in the cache grows by this multiple. */
#define SPILL_COST 2.0
#define LEAST_VECTOR_SHARE 0.1

struct workload workload_of(const struct profile *profile)
{
    const struct verdict *verdict = &profile->verdict;
    const struct instruction_mix *mix = &profile->instructions;
    struct workload work = {
        .time = profile->time,
        .busy_cores = verdict->busy_cores > 0 ? verdict->busy_cores : profile->cpu.busy_cores,
        .peak_bytes = profile->memory.peak_bytes,
        .arch = profile->host.arch,
        .uses_gpu = strcmp(verdict->class_name, "gpu") == 0,
        .working_set_bytes =
            verdict->working_set_bytes > 0 ? verdict->working_set_bytes : verdict->footprint_bytes,
        .load_share = mix->load_share,
        .vector_bits = mix->vector_share >= LEAST_VECTOR_SHARE ? mix->vector_bits
                       : mix->vector_share >= 0                ? 128
                                                               : NAN,
        .latency_bound = verdict->bound && strcmp(verdict->bound, "latency") == 0};
    /* A sweep's size is that of one process's arrays. */
    if (verdict->bound && !work.latency_bound && profile->balance.ranks > 1)
        work.working_set_bytes =
            fmin(work.working_set_bytes * profile->balance.ranks, work.peak_bytes);
    return work;
}

static double between(struct rating_point a, struct rating_point b, double cores)
{
    return a.value + (b.value - a.value) * (cores - a.cores) / (b.cores - a.cores);
}

static double along_curve(const struct rating *rating, double node_cores, double cores)
{
    struct rating_point low = {1, rating->core};
    if (cores >= node_cores)
        return rating->node;
    for (size_t i = 0; i < rating->curve.count; i++) {
        if (rating->curve.items[i].cores >= cores)
            return between(low, rating->curve.items[i], cores);
        low = rating->curve.items[i];
    }
    return between(low, (struct rating_point){node_cores, rating->node}, cores);
}

double rating_at(const struct rating *rating, double node_cores, double cores)
{
    /* With only the two ends, cores add up until they reach what the node can give. */
    if (cores < node_cores && rating->curve.count == 0 && rating->core * node_cores >= rating->node)
        return fmin(rating->core * cores, rating->node);
    return along_curve(rating, node_cores, cores);
}

double latency_at(const struct target *target, double cores)
{
    return along_curve(&target->latency_ns, target->cores, cores);
}

double speedup_with(const struct time_shares *time, double core_factor, double bandwidth_factor)
{
    double unchanged = time->io + time->communication + time->idle;
    return 1 / ((time->compute + time->kernel) / core_factor + time->memory / bandwidth_factor +
                unchanged);
}

/* Cores slow each other down, if anything, so a score that says otherwise is noise. */
static double for_each_core(const struct rating *rating, const struct target *target, double cores)
{
    return fmin(rating->core, rating_at(rating, target->cores, cores) / cores);
}

/* The score is that of the widest vectors, which code with narrower ones does not get. */
static double core_ratio(const struct workload *work, const struct target *from, double from_cores,
                         const struct target *target, double cores)
{
    double ratio = for_each_core(&target->compute_gflops, target, cores) /
                   for_each_core(&from->compute_gflops, from, from_cores);
    if (!(work->vector_bits > 0 && from->vector_bits > 0 && target->vector_bits > 0))
        return ratio;
    return ratio * fmin(1, work->vector_bits / target->vector_bits) /
           fmin(1, work->vector_bits / from->vector_bits);
}

double cache_bytes_for(const struct target *target, double cores)
{
    double bytes = target->usable_llc_bytes > 0 ? target->usable_llc_bytes : target->llc_bytes;
    return bytes > 0 ? bytes * fmin(cores, fmax(1, target->llc_count)) : NAN;
}

/* The profile's time for memory, as the target's cache would change it. */
static double uncached_time(const struct workload *work, double from_cache, double cache,
                            double data)
{
    if (!(work->working_set_bytes > 0 && from_cache > 0 && cache > 0))
        return work->time.memory;
    double before = miss_chance(work->working_set_bytes, from_cache);
    double after = miss_chance(work->working_set_bytes * data, cache);
    if (after < before)
        return work->time.memory * after / before;
    return work->time.memory +
           work->time.compute * fmax(0, work->load_share) * SPILL_COST * (after - before);
}

struct core_time core_time_on(const struct workload *work, const struct target *from,
                              const struct target *target, struct occupancy occupancy)
{
    double from_cores = fmax(1, round(work->busy_cores));
    double cores = occupancy.cores;
    double on_cpu = work->time.compute + work->time.kernel;
    double stalled = uncached_time(work, cache_bytes_for(from, from_cores),
                                   cache_bytes_for(target, cores), occupancy.data);
    double from_gbs = for_each_core(&from->bandwidth_gbs, from, from_cores);
    struct core_time time = {
        .compute = on_cpu / core_ratio(work, from, from_cores, target, cores),
        .memory = stalled * from_gbs /
                  for_each_core(&target->bandwidth_gbs, target, fmin(cores, from_cores))};
    if (work->latency_bound && from->latency_ns.core > 0 && target->latency_ns.core > 0)
        time.memory = stalled * latency_at(target, cores) / latency_at(from, from_cores);

    /* More cores than were seen add up until their traffic is all that the node can carry. */
    double streaming = stalled * (work->latency_bound ? SCATTERED_TRAFFIC : 1);
    double streamed_gbs = from->untuned_gbs > 0 ? fmin(from_gbs, from->untuned_gbs) : from_gbs;
    double least =
        streaming * streamed_gbs * cores / rating_at(&target->bandwidth_gbs, target->cores, cores);
    if (cores > from_cores && least > (time.compute + time.memory) * 1.001) {
        time.memory = least - time.compute;
        time.saturated = rating_at(&target->bandwidth_gbs, target->cores, cores) >
                         0.9 * target->bandwidth_gbs.node;
    }
    return time;
}

double memory_share_of(struct core_time time)
{
    return time.memory / (time.compute + time.memory);
}

double saturating_cores(const struct workload *work, const struct target *from,
                        const struct target *target, double data)
{
    for (int cores = 2; cores <= fmin(target->cores, 4096); cores++)
        if (core_time_on(work, from, target, (struct occupancy){cores, data}).saturated)
            return cores;
    return INFINITY;
}

struct memory_system memory_system_of(const struct target *target)
{
    return (struct memory_system){cache_bytes_for(target, 1),
                                  target->untuned_gbs > 0 ? target->untuned_gbs
                                                          : target->bandwidth_gbs.core,
                                  target->bandwidth_gbs.node};
}

struct target average_target(const struct target_list *targets)
{
    struct target mean = {.cores = 1, .compute_gflops = {1, 1, {0}}, .bandwidth_gbs = {1, 1, {0}}};
    double weight = 1 / (double)targets->count;
    for (size_t i = 0; i < targets->count; i++) {
        const struct target *target = &targets->items[i];
        mean.cores *= pow(target->cores, weight);
        mean.compute_gflops.core *= pow(target->compute_gflops.core, weight);
        mean.compute_gflops.node *= pow(target->compute_gflops.node, weight);
        mean.bandwidth_gbs.core *= pow(target->bandwidth_gbs.core, weight);
        mean.bandwidth_gbs.node *= pow(target->bandwidth_gbs.node, weight);
    }
    return mean;
}
