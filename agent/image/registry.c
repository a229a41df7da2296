#include "image/registry.h"

#include "base/http.h"
#include "base/json.h"
#include "base/text.h"
#include "image/challenge.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define BUSY_RETRIES 3
#define MAX_RETRY_SECONDS 30

#define MANIFEST_TYPES                                                                      \
    "application/vnd.oci.image.index.v1+json, application/vnd.oci.image.manifest.v1+json, " \
    "application/vnd.docker.distribution.manifest.list.v2+json, "                           \
    "application/vnd.docker.distribution.manifest.v2+json"

struct registry {
    const struct reference *reference;
    struct http *http;
    bool plain_http;
    char *authorization;
};

struct registry *registry_new(const struct reference *reference, bool plain_http)
{
    struct registry *registry = xcalloc(1, sizeof *registry);
    *registry = (struct registry){reference, http_new(), plain_http, NULL};
    return registry;
}

void registry_free(struct registry *registry)
{
    if (!registry)
        return;
    http_free(registry->http);
    free(registry->authorization);
    free(registry);
}

static char *token_url(struct registry *registry, const struct challenge *challenge)
{
    AUTO_FREE char *pull = xformat("repository:%s:pull", registry->reference->path);
    AUTO_FREE char *scope = http_escape(registry->http, challenge->scope ? challenge->scope : pull);
    AUTO_FREE char *service =
        http_escape(registry->http, challenge->service ? challenge->service : "");
    return xformat("%s%cscope=%s%s%s", challenge->realm, strchr(challenge->realm, '?') ? '&' : '?',
                   scope, *service ? "&service=" : "", service);
}

static int fetch_token(struct registry *registry, const struct challenge *challenge,
                       struct error *err)
{
    AUTO_FREE char *url = token_url(registry, challenge);
    if (!registry->plain_http && !text_after(url, "https://"))
        return fail(err, "the registry's token service %s does not use HTTPS", challenge->realm);
    CLEANUP(http_response_free) struct http_response response = {0};
    AUTO_JSON json_object *json = NULL;
    if (http_get(registry->http, &(struct http_request){.url = url}, &response, err) < 0)
        return fail_context(err, "cannot get a token");
    if (response.status == 401 || response.status == 403)
        return 0; /* the registry's own refusal is the one to report */
    if (response.status != 200)
        return fail(err, "%ld from the token service %s; try again later", response.status,
                    challenge->realm);
    json_parse(response.body.data, response.body.size, &json, err);
    const char *token = json_string(json, "token");
    if (!token || !*token)
        token = json_string(json, "access_token");
    if (!token || !*token || strpbrk(token, "\r\n"))
        return fail(err, "the token service %s sent no usable token", challenge->realm);
    free(registry->authorization);
    registry->authorization = xformat("Bearer %s", token);
    return 0;
}

static int explain_status(const struct registry *registry, long status, const char *what,
                          struct error *err)
{
    if (status == 404)
        return fail(err, "the registry has no such %s (404); check the name, tag and digest", what);
    if (status == 401 || status == 403)
        return fail(err,
                    "%ld from the registry: the image is private or does not exist; check the "
                    "name, or fetch it with \"skopeo copy docker://%s oci:DIR\" and run oci:DIR",
                    status, registry->reference->full);
    return fail(err, "%ld from the registry for the %s; %s", status, what,
                status == 429 || status >= 500 ? "try again later"
                                               : "check that this host is a registry");
}

/* A registry on loopback is asked over TLS first, and then without. */
static int send_request(struct registry *registry, const char *tail, struct http_request request,
                        struct http_response *response, struct error *err)
{
    AUTO_FREE char *url = xformat("%s://%s/v2/%s/%s", registry->plain_http ? "http" : "https",
                                  registry->reference->host, registry->reference->path, tail);
    request.url = url;
    request.authorization = registry->authorization;
    if (http_get(registry->http, &request, response, err) == 0)
        return 0;
    if (!response->not_tls || registry->plain_http)
        return response->status ? -1 : fail_remedy(err, "check the host name, network and proxy");
    if (!http_is_loopback(url))
        return fail_remedy(err, "if the registry speaks plain HTTP, add --plain-http");
    registry->plain_http = true;
    return send_request(registry, tail, request, response, err);
}

static int get(struct registry *registry, const char *tail, const char *what,
               const struct http_request *request, struct http_response *response,
               struct error *err)
{
    /* Each request may renew the token once, since it can expire between layers. */
    bool renewed = false;
    for (int retries = 0;;) {
        if (send_request(registry, tail, *request, response, err) < 0)
            return -1;
        if (response->status == 200)
            return 0;
        CLEANUP(challenge_free) struct challenge challenge = {0};
        long wait = response->retry_after_seconds;
        if (response->status == 401 && !renewed &&
            challenge_parse(response->challenge, &challenge)) {
            renewed = true;
            if (fetch_token(registry, &challenge, err) < 0)
                return -1;
        } else if (response->status == 429 && retries++ < BUSY_RETRIES &&
                   wait <= MAX_RETRY_SECONDS) {
            sleep(wait > 0 ? (unsigned)wait : 1);
        } else {
            return explain_status(registry, response->status, what, err);
        }
    }
}

int registry_manifest(struct registry *registry, const char *name, struct buffer *out,
                      struct error *err)
{
    AUTO_FREE char *tail = xformat("manifests/%s", name);
    CLEANUP(http_response_free) struct http_response response = {0};
    const struct http_request request = {.accept = MANIFEST_TYPES};
    if (get(registry, tail, strchr(name, ':') ? "digest" : "image", &request, &response, err) < 0)
        return -1;
    buffer_add(out, response.body.data ? response.body.data : "", response.body.size);
    struct digest stated;
    if (digest_parse(response.content_digest, &stated, err) == 0 &&
        !strstr(out->data, "\"fsLayers\"") && /* schema 1 signs itself, and is refused later */
        digest_verify(&stated, out->data, out->size, err) < 0)
        return fail_remedy(err, "the registry's manifest is damaged, so push the image again");
    return 0;
}

int registry_blob(struct registry *registry, const struct digest *digest,
                  int (*sink)(void *context, const void *data, size_t size, struct error *err),
                  void *context, struct error *err)
{
    AUTO_FREE char *tail = xformat("blobs/%s", digest->text);
    CLEANUP(http_response_free) struct http_response response = {0};
    const struct http_request request = {.sink = sink, .context = context};
    return get(registry, tail, "blob", &request, &response, err);
}
