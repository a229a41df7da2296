/* What a host needs. Each check tries the real thing, and never goes by a version number. */
#pragma once

#include "store/settings.h"

enum check_result {
    CHECK_OK,
    CHECK_NOTE, /* works, with less; or could not be tried */
    CHECK_MISSING,
};

struct check {
    const char *name;
    /* Always says what it found, and for a lack how to fix it. */
    enum check_result (*run)(const struct settings *settings, struct error *finding);
};

/* Ends with a check that has no name. */
extern const struct check host_checks[];

/* Those that the Slurm hooks share. */
enum check_result check_processor(const struct settings *settings, struct error *finding);
enum check_result check_btf(const struct settings *settings, struct error *finding);
enum check_result check_sampling(const struct settings *settings, struct error *finding);
enum check_result check_targets(const struct settings *settings, struct error *finding);

/* For a check to return. */
#define found(result, finding, ...) (error_set(finding, ERROR_FAILURE, 0, __VA_ARGS__), result)
