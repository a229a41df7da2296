#include "report/text.h"

#include "base/alloc.h"
#include "base/text.h"
#include "report/terminal.h"

#include <math.h>
#include <string.h>

#define BAR_CELLS 40
#define NAME_COLUMNS 60
#define SHOWN_HOTSPOTS 2

/* Cuts between characters, keeping the start or the end. */
static char *shortened(const char *text, size_t columns, bool keep_end)
{
    size_t length = strlen(text);
    if (length <= columns)
        return xstrdup(text);
    size_t cut = keep_end ? length - (columns - 3) : columns - 3;
    while ((text[cut] & 0xc0) == 0x80)
        cut++;
    return keep_end ? xformat("...%s", text + cut) : xformat("%.*s...", (int)cut, text);
}

static const char *headline(const char *class)
{
    static const char *const headlines[][2] = {
        {"cpu", "CPU-BOUND: the speed of the cores limits it"},
        {"memory", "MEMORY-BOUND: it waits for data to arrive from memory"},
        {"mixed", "MIXED: both the cores and the memory limit it"},
        {"io", "I/O-BOUND: files or devices limit it"},
        {"communication", "COMMUNICATION-BOUND: it mostly sends or waits for messages"},
        {"idle", "IDLE: it is mostly asleep"},
        {"unknown", "UNKNOWN: there is too little to judge by"},
    };
    for (size_t i = 0; i < COUNT_OF(headlines); i++)
        if (text_is(headlines[i][0], class))
            return headlines[i][1];
    return class;
}

static char *ending(const struct run *run)
{
    if (run->signal > 0 && run->signal < 128)
        return xformat("it was killed by signal %.0f (%s)", run->signal,
                       strsignal((int)run->signal));
    if (run->exit_code == 0)
        return xstrdup("it finished");
    if (!isnan(run->exit_code))
        return xformat("it failed with exit status %.0f", run->exit_code);
    if (text_is(run->ended, "stable"))
        return xstrdup("stopped once the verdict was stable");
    return xstrdup(text_is(run->ended, "duration") ? "stopped when the time was up"
                                                   : "interrupted");
}

static void print_heading(FILE *out, const struct profile *profile)
{
    AUTO_FREE char *command = strings_join(&profile->subject.command, " ");
    const char *image = profile->subject.image;
    AUTO_FREE char *subject =
        shortened(image ? image : command, SCREEN_COLUMNS - 10, image != NULL);
    AUTO_FREE char *end = ending(&profile->run);
    print_line(out, "Verdict   %s", headline(profile->verdict.class_name));
    print_line(out, "%s   %s", image ? "Image  " : "Command", subject);
    print_line(out, "Watched   %.*f s; %s", profile->run.seconds < 1 ? 2 : 1, profile->run.seconds,
               end);
    if (profile->verdict.busy_cores >= 0.05 && !isnan(profile->memory.peak_bytes) &&
        !isnan(profile->time.compute))
        print_line(out, "Used      %.1f of %.0f cores and %s of memory",
                   profile->verdict.busy_cores, profile->host.cores,
                   text_size(profile->memory.peak_bytes).text);
}

static void print_time(FILE *out, const struct profile *profile)
{
    const struct time_shares *time = &profile->time;
    const double *interval = profile->verdict.interval;
    const struct {
        const char *name;
        double share;
        bool always;
    } rows[] = {
        {"computing", time->compute, true},        {"waiting for memory", time->memory, true},
        {"operating system", time->kernel, false}, {"files and devices", time->io, false},
        {"messages", time->communication, false},  {"asleep", time->idle, false},
    };
    if (isnan(time->compute))
        return;
    fputs("\nWhere the time goes\n", out);
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        if (!rows[i].always && rows[i].share < 0.015)
            continue;
        fprintf(out, "  %-18s %s %3.0f%%", rows[i].name, draw_bar(rows[i].share, BAR_CELLS).text,
                100 * rows[i].share);
        /* The interval is of time on a CPU, so it fits the bar only if that is nearly all the time.
         */
        if (i == 1 && !isnan(interval[0]) && time->compute + time->memory + time->kernel > 0.95)
            fprintf(out, " (%.0f to %.0f%%)", 100 * interval[0], 100 * interval[1]);
        fputc('\n', out);
    }
}

static void print_hotspot(FILE *out, const struct hotspot *hotspot)
{
    const char *slash = strrchr(hotspot->object, '/');
    AUTO_FREE char *file = shortened(slash ? slash + 1 : hotspot->object, NAME_COLUMNS / 2, false);
    AUTO_FREE char *symbol =
        shortened(hotspot->symbol ? hotspot->symbol : "", NAME_COLUMNS - 8 - strlen(file), false);
    if (hotspot->symbol)
        print_line(out, "  - %.0f%% of its work is in %s (%s).", 100 * hotspot->share, symbol,
                   file);
    else
        print_line(out, "  - %.0f%% of its work is in %s.", 100 * hotspot->share, file);
}

static void print_reasons(FILE *out, const struct profile *profile)
{
    fputs("\nWhy\n", out);
    for (size_t i = 0; i < profile->verdict.reasons.count; i++)
        print_folded(out, "  - ", "%s", profile->verdict.reasons.items[i]);
    if (isnan(profile->verdict.memory_share))
        return;
    for (size_t i = 0; i < profile->hotspots.count && i < SHOWN_HOTSPOTS; i++) {
        const struct hotspot *hotspot = &profile->hotspots.items[i];
        if (hotspot->share >= 0.15 && hotspot->object[0] != '[')
            print_hotspot(out, hotspot);
    }
    const struct syscall_usage *call = profile->syscalls.items;
    if (profile->syscalls.count && profile->time.kernel + profile->time.io >= 0.2)
        print_line(out, "  - Its longest system call in all is %s: %.0f calls, %.1f s.", call->name,
                   call->calls, call->seconds);
}

void report_profile(FILE *out, const struct profile *profile)
{
    print_heading(out, profile);
    print_time(out, profile);
    print_reasons(out, profile);
    fputs("\nWhat to do\n", out);
    report_advice(out, profile);
    fputc('\n', out);
    for (size_t i = 0; i < profile->warnings.count; i++)
        print_folded(out, "Warning   ", "%s", profile->warnings.items[i]);
    print_line(out, "Profile   %s", profile->id);
}

void report_targets(FILE *out, const struct target_list *targets)
{
    print_line(out, "%-20s %5s %19s %19s", "", "", "compute, GFLOP/s", "bandwidth, GB/s");
    print_line(out, "%-20s %5s %9s %9s %9s %9s  %s", "target", "cores", "core", "node", "core",
               "node", "source");
    for (const struct target *t = targets->items; t < targets->items + targets->count; t++)
        print_line(out, "%-20s %5.0f %9.1f %9.1f %9.1f %9.1f  %s", t->name, t->cores,
                   t->compute_gflops.core, t->compute_gflops.node, t->bandwidth_gbs.core,
                   t->bandwidth_gbs.node, t->source);
}
