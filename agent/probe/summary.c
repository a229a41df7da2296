#include "probe/summary.h"

#include "base/text.h"
#include "easey/verdict.h"

#include <math.h>

/* Waiting for a CPU for more than this share of the time run is worth a warning. */
#define CROWDED_SHARE 0.25

static void add_warnings(const struct counters *counters, struct profile *profile)
{
    struct strings *warnings = &profile->warnings;
    double cpu_seconds = profile->cpu.user_seconds + profile->cpu.system_seconds;
    double queued = profile->cpu.runqueue_seconds;
    if (counters->lost_samples > 0)
        strings_take(warnings,
                     xformat("%.0f samples were lost to a full buffer; raise --buffer-kib.",
                             counters->lost_samples));
    if (counters->untracked_events > 0)
        strings_take(
            warnings,
            xformat(
                "It had over %d threads or %d processes at once; waits and memory miss the rest.",
                EASEY_MAX_THREADS, EASEY_MAX_PROCESSES));
    if (counters->oom_kills > 0)
        strings_take(warnings,
                     xformat("The kernel killed %.0f of its processes for lack of memory.",
                             counters->oom_kills));
    if (cpu_seconds > 0.3 && queued > CROWDED_SHARE * cpu_seconds)
        strings_take(
            warnings,
            xformat("It spent %.1f s waiting for a free core: the node is busy, or it has more "
                    "threads than cores. That time is left out of the verdict.",
                    queued));
}

void summarise_usage(const struct recorder *recorder, struct cgroup_cpu cpu,
                     struct profile *profile)
{
    const struct counters *counters = &recorder->counters;
    profile->run.backend = xstrdup("bpf");
    profile->run.seconds = recorder->seconds;
    profile->run.samples = recorder->samples;
    profile->run.lost_samples = counters->lost_samples;
    profile->run.coverage = 1;
    profile->cpu = (struct cpu_usage){
        .user_seconds = cpu.user_seconds,
        .system_seconds = cpu.system_seconds,
        .busy_cores = (cpu.user_seconds + cpu.system_seconds) / recorder->seconds,
        .runqueue_seconds = counters->wait_seconds[EASEY_ACTIVITY_RUNQUEUE],
        .processes = counters->processes,
        .threads = counters->threads,
    };
    /* The kernel publishes resident size in batches, and a tiny process never fills one. */
    profile->memory.peak_bytes = counters->peak_bytes > 0 ? counters->peak_bytes : NAN;
    profile->memory.page_faults = counters->page_faults;
    profile->memory.oom_kills = counters->oom_kills;
    resolver_hotspots(recorder->resolver, &profile->hotspots);
    add_warnings(counters, profile);
}

void summarise_verdict(const struct timeline *timeline, const struct model_file *model,
                       struct profile *profile)
{
    struct assessment found = assess_run(timeline, &model->regression);
    struct verdict *verdict = &profile->verdict;
    profile->time = found.time;
    verdict->class_name = xstrdup(class_name(found.class));
    verdict->memory_share = found.memory_share;
    verdict->interval[0] = found.interval[0];
    verdict->interval[1] = found.interval[1];
    verdict->busy_cores = found.busy_cores;
    verdict->model = xstrdup(model->name);
    if (!isnan(found.memory_share))
        name_features(found.features, &verdict->features);

    struct reasons reasons = explain(&found, &model->regression);
    for (size_t i = 0; i < reasons.count; i++)
        strings_add(&verdict->reasons, reasons.text[i]);

    struct phase_span phases[TIMELINE_SLICES];
    size_t count = find_phases(timeline, &model->regression, phases);
    for (size_t i = 0; i < count; i++)
        *LIST_ADD(&profile->phases) = (struct phase){phases[i].start_seconds, phases[i].seconds,
                                                     xstrdup(class_name(phases[i].class))};
}
