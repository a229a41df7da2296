#include "easey/events.h"
#include "easey/timeline.h"

#include <string.h>

#define FIGURES (sizeof(struct slice) / sizeof(double))

static void add_scaled(struct slice *sum, const struct slice *more, double factor)
{
    double sums[FIGURES];
    double added[FIGURES];
    memcpy(sums, sum, sizeof sums);
    memcpy(added, more, sizeof added);
    for (size_t i = 0; i < FIGURES; i++)
        sums[i] += factor * added[i];
    memcpy(sum, sums, sizeof sums);
}

void slice_add(struct slice *sum, const struct slice *more)
{
    add_scaled(sum, more, 1);
}

struct slice slice_scaled(const struct slice *slice, double seconds)
{
    struct slice scaled = {0};
    add_scaled(&scaled, slice, seconds / slice->seconds);
    return scaled;
}

struct slice slice_for_all_cpus(const struct slice *sampled, size_t turns)
{
    struct slice all = {0};
    add_scaled(&all, sampled, (double)turns);
    all.assumed_samples = slice_samples(&all) - slice_samples(sampled);
    return all;
}

struct slice slice_for_gap(const struct slice *window, double seconds)
{
    struct slice gap = slice_scaled(window, seconds);
    gap.assumed_samples = slice_samples(&gap);
    return gap;
}

double slice_work_samples(const struct slice *slice)
{
    return slice->decoded_samples + slice->blind_samples + slice->kernel_samples +
           slice->file_samples + slice->socket_samples;
}

double slice_samples(const struct slice *slice)
{
    return slice_work_samples(slice) + slice->spin_samples + slice->swap_samples;
}

double slice_cpu_seconds(const struct slice *slice)
{
    return slice_samples(slice) / EASEY_SAMPLE_HZ;
}

bool slice_is_reading(const struct slice *slice)
{
    double file_samples = slice->file_samples + slice->file_wait_seconds * EASEY_SAMPLE_HZ;
    return slice->read_bytes > 0 && file_samples > slice->decoded_samples + slice->blind_samples;
}
