#include "calibrate/calibrate.h"

#include "base/alloc.h"
#include "calibrate/team.h"
#include "host/memory.h"

#include <math.h>
#include <sys/utsname.h>

#define MIB ((double)(1 << 20))
#define ASSUMED_CACHE_BYTES (32 * MIB)
#define LEAST_GRID_BYTES (4 * MIB)
#define MAX_LEVELS 16

static double cache_bytes(const struct topology *topology)
{
    return isnan(topology->llc_bytes) ? ASSUMED_CACHE_BYTES : topology->llc_bytes;
}

/* Several times the caches that the threads can have, within a share of the memory we may use. */
static size_t grid_bytes(const struct topology *topology, size_t threads, double times_cache)
{
    double caches = fmin((double)threads, (double)topology->llc_count);
    double total = fmin(times_cache * fmax(cache_bytes(topology), ASSUMED_CACHE_BYTES) * caches,
                        memory_available() / 2);
    return (size_t)fmax(LEAST_GRID_BYTES, total / (double)threads);
}

static double rounded(double rate)
{
    return fmax(0.1, round(rate * 1e-8) / 10);
}

static void add_score(struct rating *rating, size_t threads, size_t all, double value)
{
    if (threads == 1)
        rating->core = value;
    if (threads == all)
        rating->node = fmax(value, rating->core);
    if (threads != 1 && threads != all)
        *LIST_ADD(&rating->curve) = (struct rating_point){(double)threads, value};
}

static void describe(const struct topology *topology, struct target *target)
{
    struct utsname system = {0};
    uname(&system);
    target->source = xstrdup("measured");
    target->cpu = xstrdup(topology->cpu);
    target->arch = xstrdup(system.machine);
    target->cores = (double)topology->usable.count;
    target->llc_bytes = topology->llc_bytes;
    target->memory_bytes = topology->memory_bytes;
}

int calibrate_node(const struct topology *topology, struct calibration *calibration,
                   struct target *target, struct error *err)
{
    size_t all = topology->usable.count;
    size_t levels[MAX_LEVELS];
    size_t count = 0;
    for (size_t threads = 1; threads < all && count < MAX_LEVELS - 1; threads *= 2)
        levels[count++] = threads;
    levels[count++] = all;

    describe(topology, target);
    calibration->cpu_share = 1;
    for (size_t i = 0; i < 2 * count; i++) {
        bool dense = i < count;
        size_t threads = levels[i % count];
        struct trial trial = {dense ? &dense_benchmark : &grid_benchmark,
                              topology->usable.items,
                              threads,
                              dense ? dense_bytes : grid_bytes(topology, threads, 16),
                              10,
                              0.05};
        struct trial_result result;
        if (team_run(&trial, &result, err) < 0)
            return -1;
        add_score(dense ? &target->compute_gflops : &target->bandwidth_gbs, threads, all,
                  rounded(result.best_rate));
        calibration->cpu_share = fmin(calibration->cpu_share, result.cpu_share);
        if (calibration->progress)
            calibration->progress("Rating", i + 1, 2 * count);
    }
    return 0;
}

static int quick_bandwidth(const struct topology *topology, size_t threads, double *gbs,
                           struct error *err)
{
    struct trial trial = {&grid_benchmark,
                          topology->usable.items,
                          threads,
                          grid_bytes(topology, threads, 6),
                          12,
                          0.015};
    struct trial_result result;
    if (team_run(&trial, &result, err) < 0)
        return -1;
    *gbs = rounded(result.best_rate);
    return 0;
}

int calibrate_memory_system(const struct topology *topology, struct memory_system *memory,
                            struct error *err)
{
    if (quick_bandwidth(topology, 1, &memory->core_gbs, err) < 0 ||
        quick_bandwidth(topology, topology->usable.count, &memory->node_gbs, err) < 0)
        return fail_context(err, "cannot measure this node's memory");
    memory->node_gbs = fmax(memory->node_gbs, memory->core_gbs);
    memory->cache_bytes = measure_cache_bytes(cache_bytes(topology), grid_bytes(topology, 1, 4));
    return 0;
}
