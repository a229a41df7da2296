#include "collect/survey.h"

#include "base/alloc.h"
#include "base/files.h"
#include "base/symbols.h"
#include "collect/mappings.h"

#include <fcntl.h>
#include <stdlib.h>

#define PROCESSES_PER_CALL 16

static struct pid_list next_processes(struct survey *survey)
{
    struct pid_list all = scope_members(survey->scope);
    struct pid_list some = {0};
    for (size_t i = 0; i < all.count && i < PROCESSES_PER_CALL; i++)
        *LIST_ADD(&some) = all.items[survey->turn++ % all.count];
    free(all.items);
    return some;
}

/* Opening a device only asks about it, as MPI does at start-up; working on one maps it. */
static bool maps_gpu(const struct survey *survey, pid_t pid)
{
    CLEANUP(mappings_free) struct mappings mappings = {0};
    mappings_read(pid, &mappings);
    for (size_t i = 0; i < mappings.count; i++)
        if (mappings.items[i].path && libraries_is_gpu(survey->libraries, mappings.items[i].path))
            return true;
    return false;
}

bool survey_gpu(struct survey *survey)
{
    if (survey->gpu_user && maps_gpu(survey, survey->gpu_user))
        return true;
    struct pid_list processes = next_processes(survey);
    survey->gpu_user = 0;
    for (size_t i = 0; i < processes.count && !survey->gpu_user; i++)
        if (maps_gpu(survey, processes.items[i]))
            survey->gpu_user = processes.items[i];
    free(processes.items);
    return survey->gpu_user;
}

static int search_process(struct survey *survey, pid_t pid, const char *name,
                          struct collector *collector, struct error *err)
{
    CLEANUP(mappings_free) struct mappings mappings = {0};
    mappings_read(pid, &mappings);
    for (size_t i = 0; i < mappings.count; i++) {
        const struct mapping *mapping = &mappings.items[i];
        uint64_t key = mapping->inode ^ mapping->device << 20;
        if (!mapping->executable || !mapping->inode || map_get(&survey->searched_files, key))
            continue;
        AUTO_FREE char *path = mapping_file(pid, mapping);
        AUTO_CLOSE int fd = file_open_regular(AT_FDCWD, path);
        if (fd < 0)
            continue;
        struct elf_symbols *symbols = elf_symbols_new(fd);
        uint64_t offset = elf_symbols_offset(symbols, name);
        elf_symbols_free(symbols);
        if (offset)
            return collector_count_calls(collector, pid, path, offset, err) < 0 ? -1 : 1;
        map_put(&survey->searched_files, key, survey);
    }
    return 0;
}

int survey_function(struct survey *survey, const char *name, struct collector *collector,
                    struct error *err)
{
    struct pid_list processes = next_processes(survey);
    int found = 0;
    for (size_t i = 0; i < processes.count && found == 0; i++)
        found = search_process(survey, processes.items[i], name, collector, err);
    free(processes.items);
    return found;
}

void survey_free(struct survey *survey)
{
    map_clear(&survey->searched_files, NULL);
}
