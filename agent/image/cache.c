#include "image/cache.h"

#include "base/text.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

int cache_prepare(const char *cache, struct error *err)
{
    /* Private, since images can be, and since a tree may hold world-writable directories. */
    static const char *const parts[] = {"blobs", "blobs/sha256", "blobs/sha512", "names", "roots"};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        AUTO_FREE char *path = xformat("%s/%s", cache, parts[i]);
        if (dir_make(path, 0700, err) < 0)
            return fail_remedy(err, "set EASEY_CACHE to a directory that you can write");
    }
    return 0;
}

static char *name_path(const char *cache, const char *reference)
{
    struct digest key = digest_sha256(reference, strlen(reference));
    return xformat("%s/names/%s.json", cache, digest_hex(&key));
}

bool cache_lookup(const char *cache, const char *reference, struct digest *digest)
{
    AUTO_FREE char *path = name_path(cache, reference);
    AUTO_JSON json_object *json = NULL;
    struct error ignored;
    return json_read(path, &json, &ignored) == 0 &&
           digest_parse(json_string(json, "digest"), digest, &ignored) == 0;
}

int cache_remember(const char *cache, const char *reference, const struct digest *digest,
                   struct error *err)
{
    AUTO_FREE char *path = name_path(cache, reference);
    AUTO_JSON json_object *json = json_object_new_object();
    json_add_string(json, "schema", "easey-probe/image-name/1");
    json_add_string(json, "reference", reference);
    json_add_string(json, "digest", digest->text);
    return json_write(path, json, err);
}

bool cache_has(const char *cache, const struct digest *digest)
{
    AUTO_FREE char *path = digest_blob_path(cache, digest);
    return access(path, F_OK) == 0;
}

/* Has `build` make PATH.partial, then renames it, unless PATH exists once we hold its lock. */
static int build_once(const char *path,
                      int (*build)(const char *partial, void *context, struct error *err),
                      void *context, struct error *err)
{
    AUTO_FREE char *lock_path = xformat("%s.lock", path);
    AUTO_FREE char *partial = xformat("%s.partial", path);
    if (access(path, F_OK) == 0)
        return 0;
    AUTO_CLOSE int lock = file_lock(lock_path, err);
    if (lock < 0)
        return -1;
    if (access(path, F_OK) != 0) {
        int result = tree_remove(AT_FDCWD, partial) < 0
                         ? fail_errno(err, "cannot clear %s", partial)
                         : build(partial, context, err);
        if (result == 0 && rename(partial, path) < 0)
            result = fail_errno(err, "cannot rename %s", partial);
        if (result < 0) {
            tree_remove(AT_FDCWD, partial);
            bool full = err->number == ENOSPC || err->number == EDQUOT;
            return full ? fail_remedy(err, "free some space, or move the cache with EASEY_CACHE")
                        : -1;
        }
    }
    /* Safe only now: whoever waits on the lock, or makes another, finds PATH. */
    unlink(lock_path);
    return 0;
}

static int create_file(const char *path, struct error *err)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    return fd < 0 ? fail_errno(err, "cannot write %s", path) : fd;
}

static int write_content(const char *partial, void *context, struct error *err)
{
    const struct buffer *content = context;
    AUTO_CLOSE int fd = create_file(partial, err);
    if (fd >= 0 && fd_write_all(fd, content->data, content->size) < 0)
        return fail_errno(err, "cannot write %s", partial);
    return fd < 0 ? -1 : 0;
}

int cache_store(const char *cache, const struct digest *digest, const struct buffer *content,
                struct error *err)
{
    AUTO_FREE char *path = digest_blob_path(cache, digest);
    return build_once(path, write_content, (void *)content, err);
}

struct download {
    struct registry *registry;
    const struct descriptor *blob;
    struct progress *progress;
    struct verifier verifier;
    int fd;
};

#define DAMAGED_IN_REGISTRY "the registry's copy is damaged, so push the image again"

static int receive(void *context, const void *data, size_t size, struct error *err)
{
    struct download *d = context;
    verifier_add(&d->verifier, data, size);
    if (d->verifier.bytes > d->blob->size)
        return fail(err,
                    "wrong digest: %.19s is larger than its manifest says; " DAMAGED_IN_REGISTRY,
                    d->blob->digest.text);
    if (fd_write_all(d->fd, data, size) < 0)
        return fail_errno(err, "cannot write to the cache");
    progress_add(d->progress, size);
    return 0;
}

static int download(const char *partial, void *context, struct error *err)
{
    struct download *d = context;
    AUTO_CLOSE int fd = create_file(partial, err);
    d->fd = fd;
    if (fd < 0 || registry_blob(d->registry, &d->blob->digest, receive, d, err) < 0)
        return -1;
    return verifier_finish(&d->verifier, err) < 0 ? fail_remedy(err, DAMAGED_IN_REGISTRY) : 0;
}

int cache_download(const char *cache, struct registry *registry, const struct descriptor *blob,
                   struct progress *progress, struct error *err)
{
    AUTO_FREE char *path = digest_blob_path(cache, &blob->digest);
    struct download d = {.registry = registry, .blob = blob, .progress = progress};
    verifier_start(&d.verifier, &blob->digest);
    int result = build_once(path, download, &d, err);
    if (result == 0)
        progress_add(progress, blob->size - d.verifier.bytes);
    verifier_free(&d.verifier);
    return result;
}

char *cache_root_path(const char *cache, const struct layer_list *layers)
{
    CLEANUP(strings_free) struct strings ids = {0};
    for (size_t i = 0; i < layers->count; i++)
        strings_add(&ids, layers->items[i].diff_id.text);
    AUTO_FREE char *joined = strings_join(&ids, " ");
    struct digest key = digest_sha256(joined, strlen(joined));
    return xformat("%s/roots/%s", cache, digest_hex(&key));
}

struct unpacking {
    const char *source;
    const struct layer_list *layers;
    struct progress *progress;
    bool source_is_cache;
};

static int unpack_layer(const struct unpacking *job, const struct layer *layer,
                        struct unpacker *unpacker, struct error *err)
{
    AUTO_FREE char *path = digest_blob_path(job->source, &layer->blob.digest);
    AUTO_CLOSE int fd = file_open_regular(AT_FDCWD, path);
    if (fd < 0)
        return fail_errno(err, "cannot read %s", path);
    if (layer_unpack(fd, layer, unpacker, job->progress, err) == 0)
        return 0;
    if (err->number != EBADMSG)
        return -1;
    if (job->source_is_cache && unlink(path) == 0)
        return fail_remedy(err, "the damaged copy is now out of the cache, so try again");
    return fail_remedy(err, "the layout is damaged, so copy the image again");
}

static int unpack(const char *partial, void *context, struct error *err)
{
    const struct unpacking *job = context;
    AUTO_CLOSE int root = mkdir(partial, 0755) < 0 ? -1 : open(partial, O_PATH | O_CLOEXEC);
    if (root < 0)
        return fail_errno(err, "cannot make %s", partial);
    struct unpacker *unpacker = unpacker_new(root);
    int result = 0;
    for (size_t i = 0; i < job->layers->count && result == 0; i++)
        if (unpack_layer(job, &job->layers->items[i], unpacker, err) < 0)
            result = fail_context(err, "layer %zu", i + 1);
    if (result == 0)
        result = unpacker_finish(unpacker, err);
    unpacker_free(unpacker);
    return result;
}

int cache_unpack(const char *cache, const char *source, const struct layer_list *layers,
                 struct progress *progress, struct error *err)
{
    AUTO_FREE char *root = cache_root_path(cache, layers);
    struct unpacking job = {source, layers, progress, source == cache};
    return build_once(root, unpack, &job, err);
}
