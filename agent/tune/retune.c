#include "tune/retune.h"

#include "base/alloc.h"
#include "base/text.h"
#include "easey/sweep.h"

#include <math.h>

#define PAIRS 3
/* Less than this is within the noise of a few runs. */
#define LEAST_GAIN 1.05
#define CUT_RATIO 2.0

static bool changes_anything(const struct tuning *tuning)
{
    return tuning->tasks > 0 || tuning->threads > 0 || tuning->binding || tuning->environment.count;
}

static void setting_free(struct setting *setting)
{
    strings_free(&setting->environment);
}

static void apply(const struct tuning *tuning, struct setting *setting)
{
    if (tuning->tasks > 0)
        setting->layout.tasks = tuning->tasks;
    if (tuning->threads > 0)
        setting->layout.threads = tuning->threads;
    if (tuning->binding)
        setting->binding = tuning->binding;
    strings_add_all(&setting->environment, &tuning->environment);
}

struct contest {
    const struct start *starts[2]; /* these two as it is, and as tuned */
    const struct setting *settings[2];
    const struct timing *timing;
};

/* In pairs, so that a slow spell of the node falls on both. It must win every one. */
static int hold(const struct contest *contest, struct tuning *tuning, int *interrupt,
                struct error *err)
{
    double ratios[PAIRS];
    struct numbers won = {ratios, 0};
    bool lost = false;
    while (won.count < PAIRS && !lost) {
        struct trial_outcome before;
        struct trial_outcome after;
        if (trial_run(contest->starts[0], contest->settings[0], contest->timing, INFINITY, &before,
                      err) < 0)
            return -1;
        if ((*interrupt = before.interrupt))
            return 0;
        if (before.too_long)
            return trial_explain_limit(contest->timing, err);
        if (*before.failure)
            return fail(err, "it failed when it was run again, with %s", before.failure);
        if (trial_run(contest->starts[1], contest->settings[1], contest->timing,
                      CUT_RATIO * before.seconds, &after, err) < 0)
            return -1;
        if ((*interrupt = after.interrupt))
            return 0;
        if (*after.failure || after.cut || after.too_long) {
            tuning->kept = 0;
            return 0;
        }
        ratios[won.count++] = before.seconds / after.seconds;
        lost = before.seconds < after.seconds;
    }
    tuning->speedup = round(100 * median_of(&won)) / 100;
    tuning->kept = !lost && tuning->speedup >= LEAST_GAIN;
    return 0;
}

int retune(struct start *start, const struct timing *timing, struct tuning_list *tunings,
           void (*on_try)(const struct tuning *tuning), int *interrupt, struct error *err)
{
    CLEANUP(setting_free) struct setting kept = {.binding = NULL};
    /* A launcher that was only named is for the runs that change the number of tasks. */
    struct start alone = *start;
    if (start->image || start->program.count == start->recipe->arguments.count)
        alone.launcher = (struct strings){0};
    for (struct tuning *t = tunings->items; t < tunings->items + tunings->count && !*interrupt;
         t++) {
        if (!changes_anything(t))
            continue;
        CLEANUP(setting_free) struct setting tried = {kept.layout, kept.binding, {0}};
        strings_add_all(&tried.environment, &kept.environment);
        apply(t, &tried);
        if (tried.layout.tasks > 1 && start_needs_launcher(start, err) < 0)
            return -1;
        struct contest contest = {
            {kept.layout.tasks > 0 ? start : &alone, tried.layout.tasks > 0 ? start : &alone},
            {&kept, &tried},
            timing};
        on_try(t);
        if (hold(&contest, t, interrupt, err) < 0)
            return -1;
        if (t->kept == 1)
            apply(t, &kept);
    }
    return 0;
}
