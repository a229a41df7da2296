#include "collect/meters.h"

#include "base/alloc.h"
#include "base/files.h"
#include "base/symbols.h"
#include "collect/mappings.h"
#include "collect/survey.h"

#include <fcntl.h>
#include <stdlib.h>

static uint64_t file_of(const struct mapping *mapping)
{
    return mapping->inode ^ mapping->device << 20;
}

/* 0 unless the mapping is code, of a file that has the function. */
static uint64_t offset_in(struct meters *meters, pid_t pid, const struct mapping *mapping,
                          size_t slot)
{
    if (!mapping->executable || !mapping->inode)
        return 0;
    uint64_t *offsets = map_get(&meters->offsets, file_of(mapping));
    if (offsets)
        return offsets[slot];
    AUTO_FREE char *path = mapping_file(pid, mapping);
    AUTO_CLOSE int fd = file_open_regular(AT_FDCWD, path);
    if (fd < 0)
        return 0;
    struct elf_symbols *symbols = elf_symbols_new(fd);
    offsets = xcalloc(meters->wanted->count, sizeof *offsets);
    for (size_t i = 0; i < meters->wanted->count; i++)
        offsets[i] = elf_symbols_offset(symbols, meters->wanted->items[i].function);
    elf_symbols_free(symbols);
    map_put(&meters->offsets, file_of(mapping), offsets);
    return offsets[slot];
}

static const struct metered *first_of(const struct meters *meters, size_t slot)
{
    for (size_t i = 0; i < meters->found.count; i++)
        if (meters->found.items[i].slot == slot)
            return &meters->found.items[i];
    return NULL;
}

static bool is_done(const struct meters *meters, size_t slot)
{
    return meters->wanted->items[slot].for_progress && first_of(meters, slot);
}

static int search_process(struct meters *meters, size_t slot, pid_t pid,
                          const struct mappings *mappings, double seconds, struct error *err)
{
    struct metered *known = NULL;
    const struct mapping *home = NULL;
    for (size_t i = 0; i < meters->found.count; i++)
        if (meters->found.items[i].slot == slot && meters->found.items[i].pid == pid)
            known = &meters->found.items[i];
    /* Its file is gone once the process has executed another program. */
    for (size_t i = 0; i < mappings->count && known; i++)
        if (file_of(&mappings->items[i]) == known->file)
            return 0;
    for (size_t i = 0; i < mappings->count && !home; i++)
        if (offset_in(meters, pid, &mappings->items[i], slot))
            home = &mappings->items[i];
    if (!home || (meters->full = meters->found.count >= EASEY_MAX_METERED))
        return 0;
    AUTO_FREE char *path = mapping_file(pid, home);
    if (collector_attach_meter(meters->collector, slot, pid, path,
                               offset_in(meters, pid, home, slot), err) < 0)
        return err->number == ESRCH || err->number == ENOENT
                   ? 0
                   : fail_context(err, "cannot count the calls of %s",
                                  meters->wanted->items[slot].function);
    if (known)
        known->file = file_of(home);
    else
        *LIST_ADD(&meters->found) = (struct metered){slot, pid, file_of(home), seconds, {0}};
    return 0;
}

int meters_search(struct meters *meters, struct scope *scope, double seconds, struct error *err)
{
    size_t count = meters->wanted ? meters->wanted->count : 0;
    if (count == 0 || meters->full || (count == 1 && is_done(meters, 0)) ||
        !collector_facts(meters->collector)->sees_kernel)
        return 0;
    struct pid_list processes = survey_next(scope, &meters->turn);
    int result = 0;
    for (size_t i = 0; i < processes.count && result == 0; i++) {
        CLEANUP(mappings_free) struct mappings mappings = {0};
        mappings_read(processes.items[i], &mappings);
        for (size_t slot = 0; slot < count && result == 0; slot++)
            if (!is_done(meters, slot))
                result = search_process(meters, slot, processes.items[i], &mappings, seconds, err);
    }
    free(processes.items);
    return result;
}

double meters_calls(const struct meters *meters, size_t slot)
{
    const struct metered *first = first_of(meters, slot);
    return first ? (double)collector_read_meter(meters->collector, slot, first->pid).calls : 0;
}

void meters_finish(struct meters *meters, double seconds)
{
    for (struct metered *m = meters->found.items; m < meters->found.items + meters->found.count;
         m++) {
        m->calls = collector_read_meter(meters->collector, m->slot, m->pid);
        m->seconds = seconds - m->seconds;
    }
}

void meters_free(struct meters *meters)
{
    map_clear(&meters->offsets, free);
    free_pointer(&meters->found.items);
}
