/* Answers a registry's 401. One is shared by all the threads of a pull. */
#pragma once

#include "base/http.h"
#include "image/credentials.h"

#include <pthread.h>

struct authorizer {
    const struct reference *reference;
    const char *authfile;
    pthread_mutex_t lock;
    bool searched;
    struct credentials credentials;
    struct error
        problem; /* why they could not be read, which matters only if the image is private */
    char *header;
};

/* A copy of the Authorization header to send, or NULL. */
char *authorizer_header(struct authorizer *authorizer);
/* `refused` is the header that drew the challenge. Succeeds even if there is no better one. */
int authorizer_renew(struct authorizer *authorizer, struct http *http, const char *challenge,
                     const char *refused, bool plain_http, struct error *err);
/* The error for a 401 or 403 that stands. */
int authorizer_explain(struct authorizer *authorizer, long status, struct error *err);
void authorizer_free(struct authorizer *authorizer);
