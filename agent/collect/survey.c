#include "collect/survey.h"

#include "base/alloc.h"
#include "collect/mappings.h"

#include <stdlib.h>
#include <string.h>

#define PROCESSES_PER_CALL 16
/* On average, for each process. One with thousands of threads is looked at less often. */
#define MAPPINGS_PER_CALL 500

struct pid_list survey_next(struct scope *scope, size_t *turn)
{
    struct pid_list all = scope_members(scope);
    struct pid_list some = {0};
    for (size_t i = 0; i < all.count && i < PROCESSES_PER_CALL; i++)
        *LIST_ADD(&some) = all.items[(*turn)++ % all.count];
    free(all.items);
    return some;
}

static void look_at(struct survey *survey, pid_t pid)
{
    CLEANUP(mappings_free) struct mappings mappings = {0};
    mappings_read(pid, &mappings);
    if (mappings.count / MAPPINGS_PER_CALL > survey->calls_to_skip)
        survey->calls_to_skip = mappings.count / MAPPINGS_PER_CALL;
    for (size_t i = 0; i < mappings.count; i++) {
        const char *path = mappings.items[i].path;
        const char *name = path ? strrchr(path, '/') : NULL;
        survey->looked = true;
        /* Opening a device only asks about it, as MPI does at start-up; working on one maps it. */
        if (name && libraries_is_gpu(survey->libraries, path))
            survey->gpu_user = pid;
        if (!name || !mappings.items[i].executable)
            continue;
        /* The roles also cover fabrics, which programs without MPI load too. */
        enum code_role role = libraries_role(survey->libraries, path, NULL);
        survey->mpi |= role == ROLE_MESSAGES && strstr(name, "mpi") != NULL;
        survey->openmp |= role == ROLE_BARRIER;
    }
}

void survey_look(struct survey *survey)
{
    if (survey->calls_to_skip) {
        survey->calls_to_skip--;
        return;
    }
    pid_t last_user = survey->gpu_user;
    survey->gpu_user = 0;
    if (last_user)
        look_at(survey, last_user);
    if (survey->gpu_user)
        return;
    struct pid_list processes = survey_next(survey->scope, &survey->turn);
    for (size_t i = 0; i < processes.count; i++)
        look_at(survey, processes.items[i]);
    free(processes.items);
}
