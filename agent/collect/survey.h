/* Looks through what the payload's processes have mapped: for a GPU, for MPI and for OpenMP. */
#pragma once

#include "easey/libraries.h"
#include "host/scope.h"

struct survey {
    struct scope *scope;
    const struct libraries *libraries;
    size_t calls_to_skip;
    size_t turn;
    pid_t gpu_user; /* 0 if none has a GPU mapped */
    bool looked;
    bool mpi; /* these two if any process has ever had the library */
    bool openmp;
};

/* A call looks at a few processes, and the next goes on from there. */
void survey_look(struct survey *survey);
/* Those few. The caller frees `items`. */
struct pid_list survey_next(struct scope *scope, size_t *turn);
