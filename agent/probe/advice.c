#include "probe/advice.h"

#include "base/text.h"
#include "easey/placement.h"

#include <math.h>

#define LEAST_VECTOR_SHARE 0.1
#define LEAST_ARITHMETIC_SHARE 0.3

/* Of several ratings of one CPU, the one of this very node, or else of as many cores. */
static const struct target *find_by_cpu(const struct target_list *targets, const struct host *host)
{
    const struct target *best = NULL;
    int best_likeness = 0;
    for (const struct target *target = targets->items; target < targets->items + targets->count;
         target++) {
        int likeness = 1 + (target->cores == host->cores) + 2 * text_is(target->name, host->name);
        if (text_is(target->cpu, host->cpu) && likeness > best_likeness) {
            best = target;
            best_likeness = likeness;
        }
    }
    return best;
}

static int find_by_name(struct advisor *advisor, const char *name, struct error *err)
{
    CLEANUP(strings_free) struct strings names = {0};
    for (size_t i = 0; i < advisor->known.count; i++) {
        if (text_is(advisor->known.items[i].name, name))
            advisor->from = &advisor->known.items[i];
        strings_add(&names, advisor->known.items[i].name);
    }
    AUTO_FREE char *choices = strings_join(&names, ", ");
    if (advisor->from)
        return 0;
    return fail_input(err, "--from %s: there is no such target; %s%s", name,
                      names.count ? "use one of " : "make one with \"easey-probe calibrate\"",
                      choices);
}

int advisor_load(const struct settings *settings, const char *from_name, const struct host *host,
                 struct advisor *advisor, struct error *err)
{
    *advisor = (struct advisor){0};
    if (settings->targets && store_read_targets(settings->targets, &advisor->known, err) < 0)
        return -1;
    advisor->candidates = advisor->known.count;
    if (store_known_targets(settings, &advisor->known, err) < 0)
        return -1;
    if (!settings->targets)
        advisor->candidates = advisor->known.count;
    if (from_name)
        return find_by_name(advisor, from_name, err);
    advisor->from = advisor->known.count ? find_by_cpu(&advisor->known, host) : NULL;
    return 0;
}

void advisor_free(struct advisor *advisor)
{
    target_list_free(&advisor->known);
}

static const char *kind_of_node(const char *class)
{
    static const char *const kinds[][2] = {
        {"cpu", "compute"}, {"memory", "bandwidth"},      {"mixed", "balanced"},
        {"io", "storage"},  {"communication", "network"}, {"idle", "any"},
        {"gpu", "gpu"},
    };
    return text_lookup(class, kinds, COUNT_OF(kinds), NULL);
}

static void add_placement(const struct placement *placement, struct profile *profile)
{
    struct recommendation *advice = &profile->recommendation;
    const struct target *target = placement->target;
    if (placement->exclusion == NOT_EXCLUDED) {
        *LIST_ADD(&advice->ranking) =
            (struct ranked_target){xstrdup(target->name), xstrdup(target->partition),
                                   placement->speedup, placement->full_node_speedup};
        return;
    }
    char *reason =
        placement->exclusion == EXCLUDED_FOR_GPU ? xstrdup("it has no GPU")
        : placement->exclusion == EXCLUDED_FOR_ARCH
            ? xformat("it is %s, and the program is for %s", target->arch, profile->host.arch)
            : xformat("it has %s of memory, and the program used %s",
                      text_size(target->memory_bytes).text,
                      text_size(profile->memory.peak_bytes).text);
    *LIST_ADD(&advice->excluded) = (struct excluded_target){xstrdup(target->name), reason};
}

/* Code that is built for any x86-64 has scalar or 128-bit instructions only. */
static double vectors_unused(const struct profile *profile)
{
    const struct instruction_mix *mix = &profile->instructions;
    bool wide = mix->vector_bits > 128;
    if (isnan(mix->vector_share))
        return NAN;
    return profile->host.vector_bits > 128 && text_is(profile->verdict.class_name, "cpu") &&
           !(wide && mix->vector_share >= LEAST_VECTOR_SHARE) &&
           mix->scalar_float_share + mix->vector_share >= LEAST_ARITHMETIC_SHARE;
}

void advise(const struct advisor *advisor, struct profile *profile)
{
    struct recommendation *advice = &profile->recommendation;
    advice->kind = xstrdup(kind_of_node(profile->verdict.class_name));
    if (!advice->kind)
        return;
    advice->from = xstrdup(advisor->from ? advisor->from->name : NULL);
    struct workload work = {profile->time, profile->verdict.busy_cores, profile->memory.peak_bytes,
                            profile->host.arch, text_is(advice->kind, "gpu")};
    if (!work.uses_gpu) {
        advice->vectors_unused = vectors_unused(profile);
        advice->double_core_speedup = round(100 * speedup_with(&profile->time, 2, 1)) / 100;
        advice->double_bandwidth_speedup = round(100 * speedup_with(&profile->time, 1, 2)) / 100;
    }

    struct target_list candidates = {advisor->known.items, advisor->candidates};
    AUTO_FREE struct placement *placements = xcalloc(candidates.count, sizeof *placements);
    place(&work, advisor->from, &candidates, placements);
    for (size_t i = 0; i < candidates.count; i++)
        add_placement(&placements[i], profile);
    if (advice->ranking.count)
        advice->target = xstrdup(advice->ranking.items[0].target);
}
