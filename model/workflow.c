#include "easey/workflow.h"

#include <math.h>
#include <stdint.h>

/* A job waits as long as it did, from when all that it depends on has ended. */
static double finish_all(struct workflow_job *jobs, size_t count, size_t moved)
{
    double last = -INFINITY;
    for (size_t i = 0; i < count; i++) {
        struct workflow_job *job = &jobs[i];
        double was_ready = job->submitted;
        double ready = job->submitted;
        for (size_t j = 0; j < job->after.count; j++) {
            was_ready = fmax(was_ready, jobs[job->after.items[j]].end);
            ready = fmax(ready, jobs[job->after.items[j]].finish);
        }
        job->finish = ready + (job->start - was_ready) +
                      (job->end - job->start) / (i == moved ? job->speedup : 1);
        last = fmax(last, job->finish);
    }
    return last;
}

double workflow_analyse(struct workflow_job *jobs, size_t count)
{
    double end = finish_all(jobs, count, SIZE_MAX);
    double first = INFINITY;
    size_t place = 0;
    for (size_t i = 0; i < count; i++) {
        first = fmin(first, jobs[i].submitted);
        place = jobs[i].end > jobs[place].end ? i : place;
    }
    while (place < count) {
        struct workflow_job *job = &jobs[place];
        job->critical = true;
        job->saving_seconds = job->speedup > 1 ? end - finish_all(jobs, count, place) : 0;
        place = count;
        for (size_t j = 0; j < job->after.count; j++)
            if (place == count || jobs[job->after.items[j]].end > jobs[place].end)
                place = job->after.items[j];
    }
    return end - first;
}
