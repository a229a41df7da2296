#include "probe/merge.h"

#include "base/alloc.h"
#include "base/map.h"
#include "base/text.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* Shares are of all ranks; cores and memory, which decide placement, are of those on this node. */
static void combine(const struct rank_parts *parts, const struct regression *model,
                    struct assessment *found, struct profile *profile)
{
    AUTO_FREE struct thread_work *works = xcalloc(parts->count, sizeof *works);
    double seconds = found->basis.seconds;
    struct slice all = {0};
    double busy_cores = 0;
    double peak_bytes = 0;
    double threads = 0;
    double nodes = 0;
    struct map names = {0};
    for (size_t i = 0; i < parts->count; i++) {
        const struct rank_part *part = &parts->items[i];
        struct slice scaled = slice_scaled(&part->steady, seconds);
        nodes += !map_put(&names, map_key(0, part->node), &names);
        slice_add(&all, &scaled);
        threads += fmax(1, part->threads);
        works[i] =
            (struct thread_work){(uint32_t)i, slice_work_samples(&scaled) - scaled.socket_samples,
                                 scaled.spin_samples + scaled.socket_samples, 0, seconds};
        if (text_is(part->node, profile->host.name)) {
            busy_cores += slice_cpu_seconds(&scaled) / seconds;
            peak_bytes += fmax(0, part->peak_bytes);
        }
    }
    struct assessment own = *found;
    struct balance balance = find_balance(works, parts->count);
    all.seconds = seconds;
    *found = assess_slice(&all, model);
    found->still_setup = own.still_setup;
    found->periods = own.periods;
    found->busy_cores = busy_cores;
    profile->memory.peak_bytes = peak_bytes > 0 ? peak_bytes : NAN;
    map_clear(&names, NULL);
    profile->parallel.nodes = nodes;
    profile->cpu.cpus = NAN;
    profile->balance.threads = threads;
    profile->balance.ranks = (double)parts->count;
    profile->balance.rank_imbalance = balance.rank_imbalance;
}

void merge_ranks(const struct ranks *ranks, bool cut_short, const struct regression *model,
                 struct assessment *found, struct profile *profile)
{
    struct rank_part own = {found->basis, profile->memory.peak_bytes, profile->balance.threads, ""};
    struct rank_parts parts = {0};
    if (!ranks->directory)
        return;
    snprintf(own.node, sizeof own.node, "%s", profile->host.name);
    if (!ranks_lead(ranks)) {
        ranks_hand_in(ranks, &own);
        if (cut_short)
            ranks_await_dismissal(ranks);
        return;
    }
    *LIST_ADD(&parts) = own;
    ranks_gather(ranks, cut_short, &parts);
    ranks_dismiss(ranks);
    combine(&parts, model, found, profile);
    if (parts.count < (size_t)ranks->launcher.size)
        strings_take(&profile->warnings,
                     xformat("Only %zu of its %d ranks reported. For all to, set EASEY_STORE to a "
                             "directory that every node shares.",
                             parts.count, ranks->launcher.size));
    free(parts.items);
}
