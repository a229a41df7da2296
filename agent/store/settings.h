/* Where things are kept: a flag wins, then EASEY_*, then the user's file, then the site's. */
#pragma once

#include "profile/record.h"

#define SITE_DIRECTORY "/etc/easey-probe"

struct settings {
    char *store;
    char *cache;
    char *targets; /* these five may be NULL */
    char *policy;
    char *model;
    char *ca_file;
    char *runtime;
    char *user_directory; /* of the user's settings and targets */
};

extern const struct record settings_record;

/* `settings` must be freed even after an error. The caller applies flags afterwards. */
int settings_load(struct settings *settings, struct error *err);
void settings_free(struct settings *settings);
