#include "probe/recorder.h"

#include "base/alloc.h"

#include <math.h>
#include <stdlib.h>

struct recorder *recorder_new(const struct topology *topology, const struct memory_system *memory)
{
    struct recorder *recorder = xcalloc(1, sizeof *recorder);
    recorder->topology = topology;
    recorder->resolver = resolver_new();
    recorder->locality = locality_new(memory);
    recorder->samples_by_cache = xcalloc(topology->llc_count, sizeof *recorder->samples_by_cache);
    return recorder;
}

void recorder_free(struct recorder *recorder)
{
    if (!recorder)
        return;
    resolver_free(recorder->resolver);
    locality_free(recorder->locality);
    free(recorder->samples_by_cache);
    free(recorder);
}

void recorder_on_sample(void *context, const struct easey_sample *sample)
{
    struct recorder *recorder = context;
    struct slice *slice = &recorder->open;
    const struct cpu_list *caches = &recorder->topology->llc_of_cpu;
    struct observation observation;
    recorder->samples++;
    recorder->samples_by_cache[sample->cpu < caches->count ? caches->items[sample->cpu] : 0]++;
    if (resolver_add(recorder->resolver, sample, &observation)) {
        slice->decoded_samples++;
        locality_add(recorder->locality, &observation);
    } else if (sample->activity == EASEY_ACTIVITY_USER) {
        slice->blind_samples++;
    } else if (sample->activity == EASEY_ACTIVITY_FILE) {
        slice->file_samples++;
    } else if (sample->activity == EASEY_ACTIVITY_SOCKET) {
        slice->socket_samples++;
    } else {
        slice->kernel_samples++;
    }
}

/* A cache counts in full if a core kept it busy, so a thread that moves does not count two. */
static double take_caches_in_use(struct recorder *recorder, double seconds)
{
    double caches = 0;
    for (size_t i = 0; i < recorder->topology->llc_count; i++) {
        caches += fmin(1, recorder->samples_by_cache[i] / (seconds * EASEY_SAMPLE_HZ));
        recorder->samples_by_cache[i] = 0;
    }
    return fmax(1, caches);
}

void recorder_end_slice(struct recorder *recorder, struct counters counters, double seconds)
{
    const struct counters *before = &recorder->counters;
    struct slice *slice = &recorder->open;
    double waited[EASEY_ACTIVITIES];
    for (size_t i = 0; i < EASEY_ACTIVITIES; i++)
        waited[i] = counters.wait_seconds[i] - before->wait_seconds[i];

    slice->seconds = seconds - recorder->seconds;
    slice->blind_samples += counters.lost_samples - before->lost_samples;
    slice->file_wait_seconds = waited[EASEY_ACTIVITY_FILE];
    slice->socket_wait_seconds = waited[EASEY_ACTIVITY_SOCKET];
    slice->sleep_seconds = waited[EASEY_ACTIVITY_KERNEL];
    slice->runqueue_seconds = waited[EASEY_ACTIVITY_RUNQUEUE];
    slice->page_faults = counters.page_faults - before->page_faults;
    slice->switches = counters.switches - before->switches;
    slice->grown_bytes = counters.peak_bytes - before->peak_bytes;
    struct usage usage = {slice->seconds, counters.peak_bytes,
                          take_caches_in_use(recorder, slice->seconds)};
    locality_score(recorder->locality, usage, slice->scores);
    timeline_add(&recorder->timeline, *slice);

    *slice = (struct slice){0};
    recorder->counters = counters;
    recorder->seconds = seconds;
}
