/*
 * count-events COMMAND...: prints its nanoseconds on a CPU, its page faults, and an absent event.
 */
#include "collect/hardware.h"

#include <linux/perf_event.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc __attribute__((unused)), char **argv)
{
    static const struct perf_event_name events[HARDWARE_EVENTS] = {
        {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK},
        {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS},
        {PERF_TYPE_SOFTWARE, 9999},
        {PERF_TYPE_SOFTWARE, 9999}};
    pid_t child = fork();
    if (child == 0) {
        raise(SIGSTOP);
        return execvp(argv[1], argv + 1);
    }
    double counts[HARDWARE_EVENTS];
    waitpid(child, NULL, WUNTRACED);
    struct hardware hardware = hardware_open(child, events);
    kill(child, SIGCONT);
    waitpid(child, NULL, 0);
    hardware_finish(&hardware, counts);
    printf("[%.0f, %.0f, \"%.0f\"]\n", counts[0], counts[1], counts[2]);
    return 0;
}
