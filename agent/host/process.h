/* What /proc says of a process's start. */
#pragma once

#include "easey/strings.h"

#include <sys/types.h>

/* Adds the words of its "cmdline" or its "environ". */
void process_read_words(pid_t pid, const char *file, struct strings *words);
/* Our own variables, which it borrows. */
struct strings process_own_variables(void);
