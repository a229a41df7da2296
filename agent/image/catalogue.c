#include "image/catalogue.h"

#include "base/map.h"
#include "base/text.h"
#include "image/cache.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define SCHEMA "easey-probe/cached-image/1"
#define USE_SUFFIX ".use"

int catalogue_lock(const char *cache, bool exclusive, struct error *err)
{
    AUTO_FREE char *path = xformat("%s/lock", cache);
    if (cache_prepare(cache, err) < 0)
        return -1;
    int fd = file_lock(path, exclusive ? LOCK_EX : LOCK_SH, err);
    return fd < 0 ? fail_remedy(err, "set EASEY_CACHE to a directory that you can write and lock")
                  : fd;
}

static json_object *describe(const char *cache, const struct image *image)
{
    size_t prefix = strlen(cache) + 1;
    json_object *json = json_object_new_object();
    json_add_string(json, "schema", SCHEMA);
    json_add_string(json, "name", image->name);
    json_add_string(json, "digest", image->digest);
    json_add_string(json, "root", image->root + prefix);
    json_object *files = json_add(json, "files", json_object_new_array());
    for (size_t i = 0; i < image->cached_blobs.count; i++)
        json_push(files, json_object_new_string(image->cached_blobs.items[i] + prefix));
    AUTO_FREE char *name = image->cache_name ? cache_name_path(cache, image->cache_name) : NULL;
    if (name)
        json_push(files, json_object_new_string(name + prefix));
    return json;
}

int catalogue_add(const struct image_options *options, struct image *image, struct error *err)
{
    AUTO_FREE char *use = xformat("%s" USE_SUFFIX, image->root);
    AUTO_FREE char *identity = xformat("%s %s %s", image->name, image->digest ? image->digest : "",
                                       strrchr(image->root, '/'));
    struct digest key = digest_sha256(identity, strlen(identity));
    AUTO_FREE char *record = xformat("%s/images/%s.json", options->cache, digest_hex(&key));
    image->use_fd = file_lock(use, LOCK_SH, err);
    if (image->use_fd < 0)
        return -1;
    if (utimensat(AT_FDCWD, record, NULL, 0) == 0)
        return 0;
    AUTO_JSON json_object *json = describe(options->cache, image);
    return json_write(record, json, err) < 0 ? cache_explain(err) : 0;
}

static bool is_in_use(int cache, const char *root)
{
    AUTO_FREE char *path = xformat("%s" USE_SUFFIX, root);
    AUTO_CLOSE int fd = openat(cache, path, O_RDWR | O_CLOEXEC);
    return fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) < 0;
}

static void read_record(const char *cache, int directory, const char *file,
                        struct catalogue *catalogue)
{
    AUTO_FREE char *path = xformat("%s/images/%s", cache, file);
    AUTO_JSON json_object *json = NULL;
    struct error ignored;
    struct stat status;
    if (!text_ends_with(file, ".json") || stat(path, &status) < 0 ||
        json_read(path, &json, &ignored) < 0 || !json_string(json, "name") ||
        !json_string(json, "root"))
        return;
    struct cached_image *image = LIST_ADD(catalogue);
    *image = (struct cached_image){.name = xstrdup(json_string(json, "name")),
                                   .digest = xstrdup(json_string(json, "digest")),
                                   .root = xstrdup(json_string(json, "root")),
                                   .record = xformat("images/%s", file),
                                   .last_used = (double)status.st_mtime};
    json_to_strings(json_member(json, "files", json_type_array), &image->files);
    image->in_use = is_in_use(directory, image->root);
    image->bytes = tree_bytes(directory, image->root);
    for (size_t i = 0; i < image->files.count; i++)
        image->bytes += tree_bytes(directory, image->files.items[i]);
}

static int latest_first(const void *left, const void *right)
{
    const struct cached_image *a = left;
    const struct cached_image *b = right;
    return a->last_used != b->last_used ? (a->last_used < b->last_used ? 1 : -1)
                                        : strcmp(a->name, b->name);
}

void catalogue_read(const char *cache, struct catalogue *catalogue)
{
    AUTO_CLOSE int directory = open(cache, O_PATH | O_DIRECTORY | O_CLOEXEC);
    CLEANUP(strings_free) struct strings files = {0};
    dir_list(directory, "images", &files);
    for (size_t i = 0; i < files.count; i++)
        read_record(cache, directory, files.items[i], catalogue);
    if (catalogue->count)
        qsort(catalogue->items, catalogue->count, sizeof *catalogue->items, latest_first);
}

void catalogue_free(struct catalogue *catalogue)
{
    for (size_t i = 0; i < catalogue->count; i++) {
        struct cached_image *image = &catalogue->items[i];
        free(image->name);
        free(image->digest);
        free(image->root);
        free(image->record);
        strings_free(&image->files);
    }
    free(catalogue->items);
}

static void keep(struct map *kept, const char *path)
{
    map_put(kept, map_key(0, path), kept);
}

/* A tree is renamed first, so that a prune that is cut short leaves no half of one. */
static int discard(int cache, const char *path)
{
    AUTO_FREE char *aside = xformat("%s.removed", path);
    if (tree_remove(cache, aside) < 0 ||
        (renameat(cache, path, cache, aside) < 0 && errno != ENOENT))
        return -1;
    return tree_remove(cache, aside);
}

static int sweep(int cache, const char *part, struct map *kept, double *freed_bytes,
                 struct error *err)
{
    CLEANUP(strings_free) struct strings names = {0};
    dir_list(cache, part, &names);
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *path = xformat("%s/%s", part, names.items[i]);
        AUTO_FREE char *owner = xstrndup(
            path, strlen(path) - (text_ends_with(path, USE_SUFFIX) ? strlen(USE_SUFFIX) : 0));
        if (map_get(kept, map_key(0, owner)) || is_in_use(cache, owner))
            continue;
        *freed_bytes += tree_bytes(cache, path);
        if (discard(cache, path) < 0)
            return fail_errno(err, "cannot remove %s from the cache", path);
    }
    return 0;
}

int catalogue_prune(const char *cache, const struct catalogue *catalogue, double *freed_bytes,
                    struct error *err)
{
    static const char *const parts[] = {"images", "names", "roots", "blobs/sha256", "blobs/sha512"};
    AUTO_CLOSE int directory = open(cache, O_PATH | O_DIRECTORY | O_CLOEXEC);
    struct map kept = {0};
    int result = 0;
    for (size_t i = 0; i < catalogue->count; i++) {
        const struct cached_image *image = &catalogue->items[i];
        if (image->doomed)
            continue;
        keep(&kept, image->record);
        keep(&kept, image->root);
        for (size_t j = 0; j < image->files.count; j++)
            keep(&kept, image->files.items[j]);
    }
    for (size_t i = 0; i < COUNT_OF(parts) && result == 0; i++)
        result = sweep(directory, parts[i], &kept, freed_bytes, err);
    map_clear(&kept, NULL);
    return result;
}
