/* HTTP GET over libcurl. */
#pragma once

#include "base/error.h"
#include "base/files.h"

#include <stdbool.h>
#include <stddef.h>

struct http;

struct http_request {
    const char *url;
    const char *accept;        /* optional */
    const char *authorization; /* optional; never follows a redirect to another origin */
    /* Takes the body of a 200 response. Without it, the body goes to the response. */
    int (*sink)(void *context, const void *data, size_t size, struct error *err);
    void *context;
};

struct http_response {
    long status;
    struct buffer body;
    char *challenge;      /* WWW-Authenticate, from the origin that was asked */
    char *content_digest; /* Docker-Content-Digest */
    long retry_after_seconds;
    bool not_tls; /* the request failed because the server does not speak TLS */
};

struct http *http_new(void);
void http_free(struct http *http);

/* Follows redirects. Any final status is success; a body is limited to 4 MiB unless sunk. */
int http_get(struct http *http, const struct http_request *request, struct http_response *response,
             struct error *err);
void http_response_free(struct http_response *response);

char *http_escape(struct http *http, const char *text);
bool http_is_loopback(const char *url);
