/* The file that "submit" takes. docs/export.md has the keys. */
#pragma once

#include "slurm/batch.h"

struct transfer_rule {
    char *from;
    char *to;
};

struct transfer_rules {
    struct transfer_rule *items;
    size_t count;
};

/* It has one of the two lists. */
struct job_command {
    struct strings serial;
    struct strings mpi;
    double probe;
};

struct job_variable {
    char *name;
    char *value;
};

struct job_file {
    char *name;
    char *image;
    char *campaign;
    struct strings tags;
    struct strings after; /* ids of jobs */
    char *workdir;
    double gpu;
    double plain_http;
    struct transfer_rules stage_in;
    struct transfer_rules stage_out;
    struct strings mounts;
    struct {
        struct job_variable *items;
        size_t count;
    } environment;
    struct {
        struct job_command *items;
        size_t count;
    } commands;
    struct {
        char *pattern;
        double total;
    } progress;
    struct {
        char *target;
        char *partition;
        double nodes;
        double tasks_per_node;
        double threads;
        char *memory;
        char *time;
        char *objective;
        char *deadline;
        double max_nodes;
        char *account;
        char *qos;
        char *launcher;
        struct strings setup;
    } deployment;
};

extern const struct record job_file_record;

/*
 * Enters the file's directory, and makes the host's paths in it full ones. The request borrows from
 * the file, which must be freed even after an error.
 */
int job_file_read(const char *path, struct job_file *file, struct batch_request *request,
                  struct error *err);
void job_file_free(struct job_file *file);
bool transfer_is_download(const struct transfer_rule *rule);
/* The place of the command that decides the layout. 0 if there are none. */
size_t job_file_main(const struct job_file *file);
