#include "collect/census.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/files.h"
#include "base/text.h"
#include "collect/syscall_table.h"

#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Beyond these, a count would take too long. */
#define MAX_THREADS 1024

enum total {
    USER,
    SYSTEM,
    FAULTS,
    MOVED,
    READ,
    TOTALS
};

struct thread_times {
    double queued_ns;
    double turns;
};

struct count {
    double totals[TOTALS];
    double resident_bytes;
    double seconds; /* since the last */
    double threads;
    struct map thread_times;
};

static char *peek_in(const char *directory, const char *file)
{
    AUTO_FREE char *path = xformat("%s/%s", directory, file);
    return file_peek(AT_FDCWD, path);
}

static double number_or_zero(const char *text, const char *key)
{
    return fmax(0, text_number_after(text, key));
}

/* As bpf/scheduling.bpf.c has it. */
static enum easey_activity reason_to_wait(const char *directory, char state)
{
    AUTO_FREE char *text = state == 'D' ? NULL : peek_in(directory, "syscall");
    char *rest = NULL;
    if (!text)
        return EASEY_ACTIVITY_FILE;
    long number = strtol(text, &rest, 10);
    unsigned place = rest != text && number >= 0 && number < EASEY_SYSCALL_NUMBERS
                         ? syscall_kind((unsigned)number) & EASEY_SYSCALL_PLACE_MASK
                         : EASEY_SYSCALL_PLAIN;
    struct stat status;
    AUTO_FREE char *file = xformat("%s/fd/%ld", directory, strtol(rest, NULL, 16));
    bool on_socket =
        place == EASEY_SYSCALL_ON_SOCKET || (place == EASEY_SYSCALL_ON_DESCRIPTOR &&
                                             stat(file, &status) == 0 && S_ISSOCK(status.st_mode));
    return on_socket ? EASEY_ACTIVITY_SOCKET : EASEY_ACTIVITY_KERNEL;
}

static void count_thread(struct census *census, struct count *count, const char *directory,
                         uint64_t tid)
{
    double columns[STAT_COLUMNS];
    char state = task_stat(directory, columns);
    if (state == 0 || state == 'Z')
        return;
    if (state != 'R')
        census->wait_seconds[reason_to_wait(directory, state)] += count->seconds;

    AUTO_FREE char *text = peek_in(directory, "schedstat");
    char *rest = text;
    struct thread_times *now = xcalloc(1, sizeof *now);
    const struct thread_times *before = map_get(&census->threads, tid);
    rest += strcspn(rest, " ");
    now->queued_ns = strtod(rest, &rest);
    now->turns = strtod(rest, NULL);
    free(map_put(&count->thread_times, tid, now));
    if (!before && count->seconds == 0)
        return;
    census->wait_seconds[EASEY_ACTIVITY_RUNQUEUE] +=
        1e-9 * fmax(0, now->queued_ns - (before ? before->queued_ns : 0));
    census->switches += fmax(0, now->turns - (before ? before->turns : 0));
}

/*
 * A process has the figures of the children that it has reaped, so the sum survives their deaths.
 */
static void count_process(struct census *census, struct count *count, pid_t pid, bool is_member)
{
    AUTO_FREE char *directory = xformat("/proc/%d", pid);
    double at[STAT_COLUMNS];
    double own = is_member;
    double ticks = (double)sysconf(_SC_CLK_TCK);
    if (!task_stat(directory, at))
        return;
    AUTO_FREE char *io = peek_in(directory, "io");
    double read = number_or_zero(io, "rchar:");
    count->totals[USER] += (own * at[STAT_USER_TICKS] + at[STAT_USER_TICKS + 2]) / ticks;
    count->totals[SYSTEM] += (own * at[STAT_USER_TICKS + 1] + at[STAT_USER_TICKS + 3]) / ticks;
    count->totals[FAULTS] += own * (at[STAT_MINOR_FAULTS] + at[STAT_MINOR_FAULTS + 2]) +
                             at[STAT_MINOR_FAULTS + 1] + at[STAT_MINOR_FAULTS + 3];
    count->totals[READ] += read;
    count->totals[MOVED] += read + number_or_zero(io, "wchar:");
    if (!is_member)
        return;
    AUTO_FREE char *status = peek_in(directory, "status");
    count->resident_bytes +=
        1024 * (number_or_zero(status, "RssAnon:") + number_or_zero(status, "RssShmem:"));

    struct pid_list tids = {0};
    process_threads(pid, &tids);
    for (size_t i = 0; i < tids.count && count->thread_times.count < MAX_THREADS; i++) {
        AUTO_FREE char *thread = xformat("%s/task/%d", directory, tids.items[i]);
        count_thread(census, count, thread, (uint64_t)tids.items[i]);
    }
    count->threads += (double)tids.count;
    free(tids.items);
}

void census_count(struct census *census, struct scope *scope)
{
    double now = clock_seconds();
    bool first = census->counted_at == 0;
    struct count count = {.seconds = first ? 0 : now - census->counted_at};
    struct pid_list members = scope_members(scope);
    if (scope->family.root && !scope->family.includes_root)
        count_process(census, &count, scope->family.root, false);
    for (size_t i = 0; i < members.count; i++)
        count_process(census, &count, members.items[i], true);
    free(members.items);

    /* A child that is reaped during a count is missed once; one that a stranger reaps, for good. */
    double *const sums[TOTALS] = {&census->user_seconds, &census->system_seconds,
                                  &census->page_faults, &census->moved_bytes, &census->read_bytes};
    for (size_t i = 0; i < TOTALS; i++) {
        *sums[i] += first ? 0 : fmax(0, count.totals[i] - census->totals[i]);
        census->totals[i] =
            scope->joined ? count.totals[i] : fmax(count.totals[i], census->totals[i]);
    }
    if (!first || scope->joined)
        census->peak_bytes = fmax(census->peak_bytes, count.resident_bytes);
    census->most_processes = fmax(census->most_processes, (double)members.count);
    census->most_threads = fmax(census->most_threads, count.threads);
    census->counted_at = now;
    census_free(census);
    census->threads = count.thread_times;
}

void census_free(struct census *census)
{
    map_clear(&census->threads, free);
}
