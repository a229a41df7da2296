/* Writes what a run gathered into its profile. */
#pragma once

#include "host/cgroup.h"
#include "probe/recorder.h"
#include "profile/model_file.h"

void summarise_usage(const struct recorder *recorder, struct cgroup_cpu cpu,
                     struct profile *profile);
void summarise_verdict(const struct timeline *timeline, const struct model_file *model,
                       struct profile *profile);
