/* A virtual machine reports a cache that it shares with others, so the usable part is measured. */
#include "calibrate/calibrate.h"

#include "base/clock.h"
#include "calibrate/team.h"

#include <math.h>
#include <string.h>
#include <sys/mman.h>

#define LINE_BYTES 64
#define TIMED_READS 20000
#define ROUNDS 3
#define STEPS 8
#define STEP_FACTOR M_SQRT2

/* Seconds per read, when each read's place depends on the one before. */
static double latency(const volatile uint8_t *memory, double bytes)
{
    uint64_t lines = (uint64_t)bytes / LINE_BYTES;
    uint64_t random = 1;
    double best = INFINITY;
    for (int round = 0; round < ROUNDS; round++) {
        for (uint64_t i = 0; i < 2 * lines; i++)
            random += memory[i % lines * LINE_BYTES];
        double start = clock_seconds();
        for (int i = 0; i < TIMED_READS; i++) {
            random = random * 6364136223846793005U + 1442695040888963407U;
            random += memory[((random >> 32) * lines >> 32) * LINE_BYTES];
        }
        best = fmin(best, (clock_seconds() - start) / TIMED_READS);
    }
    return best;
}

/* The largest size whose latency is still nearer to the cache's than to memory's. */
double measure_cache_bytes(double reported_bytes, size_t most_bytes)
{
    uint8_t *memory = (double)most_bytes >= 2 * reported_bytes ? bench_map(most_bytes) : NULL;
    if (!memory)
        return reported_bytes;
    memset(memory, 1, most_bytes);
    double smallest = reported_bytes / pow(STEP_FACTOR, STEPS);
    double halfway = (latency(memory, smallest) + latency(memory, (double)most_bytes)) / 2;
    double bytes = reported_bytes;
    for (int step = 0; step < STEPS && latency(memory, bytes) > halfway; step++)
        bytes /= STEP_FACTOR;
    munmap(memory, most_bytes);
    return round(bytes);
}
