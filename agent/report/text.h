/* The one-screen report, and the table of targets. */
#pragma once

#include "easey/profile.h"
#include "easey/target.h"

#include <stdio.h>

void report_profile(FILE *out, const struct profile *profile);
/* Its parts "Why" and "What to do". */
void report_reasons(FILE *out, const struct profile *profile);
void report_advice(FILE *out, const struct profile *profile);
void report_targets(FILE *out, const struct target_list *targets);
