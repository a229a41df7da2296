/* Looks through what the payload's processes have mapped: for a GPU, and for a named function. */
#pragma once

#include "base/map.h"
#include "collect/collector.h"
#include "easey/libraries.h"

struct survey {
    struct scope *scope;
    const struct libraries *libraries;
    size_t turn;
    pid_t gpu_user; /* 0 if none was found */
    struct map searched_files;
};

/* Whether a process has a GPU mapped. A call looks at a few, and the next goes on from there. */
bool survey_gpu(struct survey *survey);
/* Has the collector count the function's calls in the first process that has it. 0 if none has. */
int survey_function(struct survey *survey, const char *name, struct collector *collector,
                    struct error *err);
void survey_free(struct survey *survey);
