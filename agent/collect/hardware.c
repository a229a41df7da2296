#include "collect/hardware.h"

#include "base/alloc.h"
#include "base/fallback.h"

#include <linux/perf_event.h>
#include <math.h>
#include <sys/syscall.h>
#include <unistd.h>

const struct perf_event_name hardware_events[HARDWARE_EVENTS] = {
    {PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES},
    {PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS},
    {PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_REFERENCES},
    {PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES},
};

struct hardware hardware_open(pid_t pid, const struct perf_event_name events[HARDWARE_EVENTS])
{
    struct hardware hardware;
    for (size_t i = 0; i < HARDWARE_EVENTS; i++) {
        struct perf_event_attr event = {.type = events[i].type,
                                        .size = sizeof event,
                                        .config = events[i].config,
                                        .read_format = PERF_FORMAT_TOTAL_TIME_ENABLED |
                                                       PERF_FORMAT_TOTAL_TIME_RUNNING,
                                        .disabled = 1,
                                        .enable_on_exec = 1,
                                        .inherit = 1,
                                        .exclude_kernel = 1,
                                        .exclude_hv = 1};
        hardware.fds[i] =
            pid == 0 || fallback_forced("counters")
                ? -1
                : (int)syscall(SYS_perf_event_open, &event, pid, -1, -1, PERF_FLAG_FD_CLOEXEC);
    }
    return hardware;
}

void hardware_close(struct hardware *hardware)
{
    for (size_t i = 0; i < HARDWARE_EVENTS; i++)
        close_fd(&hardware->fds[i]);
}

void hardware_finish(struct hardware *hardware, double counts[HARDWARE_EVENTS])
{
    for (size_t i = 0; i < HARDWARE_EVENTS; i++) {
        struct {
            uint64_t value, enabled_ns, running_ns;
        } got = {0};
        counts[i] = NAN;
        /* Where there are too few counters, events take turns. */
        if (hardware->fds[i] >= 0 && read(hardware->fds[i], &got, sizeof got) > 0 && got.running_ns)
            counts[i] = (double)got.value * (double)got.enabled_ns / (double)got.running_ns;
    }
    hardware_close(hardware);
}
