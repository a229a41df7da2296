/* mpirun or srun, if one of them started us as one of several ranks. */
#pragma once

#include "easey/scaling.h"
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

/* The number of words before the program; 0 unless it starts with mpirun, mpiexec or srun. */
size_t launcher_length(const struct strings *command);
void launcher_split(const struct strings *command, struct strings *launcher,
                    struct strings *program);
bool launcher_is_srun(const struct strings *launcher);
/*
 * Adds the launcher's words for a layout. It puts the numbers for {tasks}, {threads} and {nodes};
 * if the launcher has no {tasks}, they replace those of its own options.
 */
void launcher_words(const struct strings *launcher, struct layout layout, struct strings *out);
/* If the command hands its work to Slurm, the one to use instead; else NULL. */
char *launcher_rewrite(const struct strings *command);
