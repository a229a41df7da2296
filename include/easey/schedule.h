/* When a job's windows fall. It depends only on the job and the wall clock, so all its nodes agree.
 */
#pragma once

#include <stdint.h>

struct schedule {
    uint64_t job;
    double slot_seconds;
    double longest_gap_seconds;
};

/*
 * The start of its first slot after `now`, in seconds since the epoch. Gaps double as the job ages,
 * and the later slots are among the earlier ones, so nodes agree even if they count its age
 * differently.
 */
double schedule_next(const struct schedule *schedule, double age_seconds, double now);
/* The start of the next slot, whoever's it is. */
double schedule_next_slot(const struct schedule *schedule, double now);
