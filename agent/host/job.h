/* What a Slurm job shows of itself on a node: its cgroup and its variables. */
#pragma once

#include "easey/profile.h"
#include "host/scope.h"

struct job_name {
    const char *id;
    const char *sluid; /* these two may be NULL */
    const char *node;
};

/* `proc` is "/proc", or a recorded copy. NULL if it has none, as before its first step. */
char *job_find_cgroup(const char *proc, const struct job_name *name);
/* Joins the processes of its steps, without Slurm's own. */
int job_scope(const char *cgroup, struct scope *scope, struct error *err);

/* Fills in what the variables say, and `job` does not have yet. */
void job_read_variables(const struct strings *variables, struct job *job);
/* The same for EASEY_CAMPAIGN, EASEY_TAGS and EASEY_AFTER. */
void campaign_read_variables(const struct strings *variables, struct campaign_labels *campaign);
/* What it asked for on this node, or NAN. */
double job_requested_bytes(const struct strings *variables);
/* Adds the ids in "afterok:12:13,afterany:14". */
void job_add_dependencies(const char *text, struct strings *ids);
/* A variable that holds a count, or NAN. */
double job_number(const struct strings *variables, const char *name);
/* False unless the process, an id or "self", is in a job that has a cpuset. */
bool job_cpus(const char *proc, const char *process, struct cpu_list *cpus);
