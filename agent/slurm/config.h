/* The site's settings for Slurm. docs/slurm.md has the keys. */
#pragma once

#include "base/post.h"
#include "profile/record.h"
#include "store/settings.h"

#define SLURM_CONFIG SITE_DIRECTORY "/slurm.json"

struct slurm_config {
    char *spool;
    char *store;
    char *store_user; /* these two may be NULL */
    char *admin_group;
    struct strings partitions; /* empty for all */
    double share;
    char *comment;
    double max_watchers;
    double max_hours;
    double max_spool_bytes;
    double window_seconds;
    double longest_gap_seconds;
    double wait_seconds;
    double keep_days;
    struct {
        char *url; /* NULL for none */
        char *token_file;
        double plain_http;
    } post;
    struct {
        char *mode;
        char *table;
        double least_profiles;
        double least_speedup;
    } routing;
};

extern const struct record slurm_config_record;

/* With no file, it is all defaults. `config` must be freed even after an error. */
int slurm_config_load(struct slurm_config *config, struct error *err);
void slurm_config_free(struct slurm_config *config);

/* Whether the file that switches everything off is there. */
bool slurm_is_off(void);
struct post_options slurm_post_options(const struct slurm_config *config);

/* Makes a directory if it is missing. Fails unless only root and `owner` can change where it leads.
 */
int trusted_directory(const char *path, uid_t owner, mode_t mode, struct error *err);
