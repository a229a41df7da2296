/* mpirun or srun, if one of them started us as one of several ranks. */
#pragma once

#include "easey/strings.h"

#include <stdbool.h>

struct launcher {
    int rank;
    int size;   /* 0 if there is no launcher */
    int pmi_fd; /* -1 unless ranks reach it through a descriptor */
};

struct launcher launcher_detect(void);
/* Text that all ranks of this launch have, and as far as can be told no others. */
char *launcher_name(const struct launcher *launcher);
/* Whether a variable, as NAME=VALUE, is one that MPI or a fabric needs. */
bool launcher_needs(const char *variable);
/* Says that the rank is done, or the launcher would take a stopped payload for a crash. */
void launcher_sign_off(const struct launcher *launcher);

/* If the command hands its work to Slurm, the one to use instead; else NULL. */
char *launcher_rewrite(const struct strings *command);
