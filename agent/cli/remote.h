/* --partition: a command does its work as a Slurm job, by running itself there. */
#pragma once

#include "base/files.h"
#include "cli/cli.h"

/* A child parser whose input is the struct arguments. */
extern const struct argp remote_argp;

/* Whether the work is to be sent to a job. */
bool remote_is_wanted(const struct arguments *arguments);

/*
 * Runs the same command line on a node of a partition, alone, with `extra` options in front, and
 * gives its exit status. Its standard output goes to `output`, unless that is NULL. `minutes` may
 * be NULL.
 */
int remote_run(const struct arguments *arguments, const char *partition, const char *minutes,
               const char *extra, struct buffer *output, struct error *err);
/* The same on this host, within an allocation of whole nodes. */
int remote_allocate(const struct arguments *arguments, double nodes, struct error *err);
/* Reads what a job printed. `status` is its exit status. */
int remote_read(const struct record *record, const struct buffer *output, int status, void *value,
                struct error *err);
