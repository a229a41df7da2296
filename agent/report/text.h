/* Reports for a terminal. */
#pragma once

#include "easey/checkup.h"
#include "easey/deployment.h"
#include "easey/sweep.h"

#include <stdio.h>

void report_profile(FILE *out, const struct profile *profile);
/* Its parts "Why" and "What to do". */
void report_reasons(FILE *out, const struct profile *profile);
void report_advice(FILE *out, const struct profile *profile);
void report_job(FILE *out, const struct job *job);
void report_nodes(FILE *out, const struct profile *profile);
/* The part of that which needs no target. */
void report_kind(FILE *out, const struct profile *profile);

void report_targets(FILE *out, const struct target_list *targets);
void report_checkup(FILE *out, const struct checkup *checkup);
void report_deployments(FILE *out, const struct profile *profile,
                        const struct deployment_advice *advice);
void report_sweep(FILE *out, const struct sweep *sweep);

char *layout_in_words(const struct deployment *deployment);
char *law_in_words(const struct scaling_law *law);
