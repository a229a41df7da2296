/* The processor's own counters, where it has them. They are reported, and never needed. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#define HARDWARE_EVENTS 4

struct perf_event_name {
    uint32_t type;
    uint64_t config;
};

/* Cycles, instructions, and references to and misses of the last-level cache. */
extern const struct perf_event_name hardware_events[HARDWARE_EVENTS];

struct hardware {
    int fds[HARDWARE_EVENTS];
};

/* Counts the user code of a process and its descendants, from its next exec. 0 is none. */
struct hardware hardware_open(pid_t pid, const struct perf_event_name events[HARDWARE_EVENTS]);
void hardware_close(struct hardware *hardware);
/* Closes them. What the processor does not count is NAN. */
void hardware_finish(struct hardware *hardware, double counts[HARDWARE_EVENTS]);
