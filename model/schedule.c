#include "easey/schedule.h"

#include <math.h>

#define WINDOWS_PER_DOUBLING 3

double schedule_next_slot(const struct schedule *schedule, double now)
{
    return (floor(now / schedule->slot_seconds) + 1) * schedule->slot_seconds;
}

double schedule_next(const struct schedule *schedule, double age_seconds, double now)
{
    uint64_t period = 1;
    double longest = fmin(age_seconds / WINDOWS_PER_DOUBLING, schedule->longest_gap_seconds);
    while (2 * (double)period * schedule->slot_seconds <= longest)
        period *= 2;
    uint64_t slot = (uint64_t)(now / schedule->slot_seconds) + 1;
    return (double)(slot + (schedule->job - slot) % period) * schedule->slot_seconds;
}
