/* Registry references: [docker://][HOST[:PORT]/]PATH[:TAG][@DIGEST] */
#pragma once

#include "image/digest.h"

struct reference {
    char *host; /* as it is contacted */
    char *path;
    char *tag;            /* NULL if only a digest was given */
    struct digest digest; /* empty if none was given */
    char *full;           /* with the defaults filled in */
};

/* `reference` must be freed even after an error. */
int reference_parse(const char *text, struct reference *reference, struct error *err);
void reference_free(struct reference *reference);
