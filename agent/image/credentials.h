/* What Docker, Podman and Apptainer were told by "login", and the authorities that they trust. */
#pragma once

#include "easey/strings.h"
#include "image/reference.h"

/* At most one of the first two is set. */
struct credentials {
    char *basic; /* USER:PASSWORD in base64 */
    char *refresh_token;
    char *source; /* the file that they came from */
};

/* Looks in `authfile`, or if that is NULL in the usual files. Finding none is no error. */
int credentials_find(const char *authfile, const struct reference *reference,
                     struct credentials *credentials, struct error *err);
void credentials_free(struct credentials *credentials);

/* Adds the files of the certs.d directories for this host. */
void credentials_list_authorities(const char *host, struct strings *files);
