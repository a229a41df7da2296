#include "collect/backend.h"

#include "base/alloc.h"

#include <math.h>
#include <stdlib.h>

struct collector *collector_new(const struct collector_options *options, struct error *err)
{
    struct collector *collector =
        options->backend == BACKEND_PERF ? NULL : bpf_collector_new(options, err);
    if (collector || options->backend == BACKEND_BPF || options->btf)
        return collector;
    struct error ignored;
    bool unexpected = options->backend == BACKEND_AUTO && collector_check_privilege(&ignored) == 0;
    AUTO_FREE char *why = unexpected ? xstrdup(err->text) : NULL;
    collector = perf_collector_new(options, err);
    if (collector)
        collector->facts.why_no_bpf = take_pointer(&why);
    return collector;
}

const struct collector_facts *collector_facts(const struct collector *collector)
{
    return &collector->facts;
}

/* BPF sees all of a payload that we started in a cgroup; it would miss a sleeper that was there. */
static void take_census(struct collector *collector)
{
    if (!collector->facts.sees_kernel || collector->scope->joined || !collector->scope->unified)
        census_count(&collector->census, collector->scope);
}

int collector_attach(struct collector *collector, struct scope *scope, struct error *err)
{
    collector->scope = scope;
    take_census(collector);
    return collector->backend->attach(collector, err);
}

void collector_begin(struct collector *collector)
{
    collector->started = collector->backend->begin(collector);
}

double collector_started(const struct collector *collector)
{
    return collector->started;
}

int collector_attach_meter(struct collector *collector, size_t slot, pid_t pid, const char *path,
                           uint64_t offset, struct error *err)
{
    return collector->backend->attach_meter(collector, slot, pid, path, offset, err);
}

struct easey_calls collector_read_meter(const struct collector *collector, size_t slot, pid_t pid)
{
    return collector->backend->read_meter(collector, slot, pid);
}

void collector_pause(struct collector *collector)
{
    collector->backend->pause(collector);
}

int collector_resume(struct collector *collector, struct error *err)
{
    return collector->backend->resume(collector, err);
}

void collector_detach(struct collector *collector)
{
    collector->backend->detach(collector);
}

int collector_fd(const struct collector *collector)
{
    return collector->fd;
}

void collector_drain(struct collector *collector)
{
    collector->backend->drain(collector);
}

struct counters collector_counters(struct collector *collector)
{
    take_census(collector);
    struct counters counters = collector->backend->counters(collector);
    counters.user_seconds = collector->census.user_seconds;
    counters.system_seconds = collector->census.system_seconds;
    return counters;
}

void collector_syscalls(const struct collector *collector, struct syscall_list *list, double *total)
{
    *total = NAN;
    if (collector->backend->syscalls)
        collector->backend->syscalls(collector, list, total);
}

void collector_free(struct collector *collector)
{
    if (!collector)
        return;
    collector->backend->free(collector);
    census_free(&collector->census);
    free(collector->facts.why_no_bpf);
    free(collector->facts.why_no_samples);
    free(collector);
}
