#include "image/image.h"

#include "base/text.h"
#include "image/source.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static int open_directory(const char *name, struct image *image, struct error *err)
{
    struct stat status;
    image->root = realpath(name, NULL);
    if (!image->root || stat(image->root, &status) < 0)
        return fail_input(err, "%s; check the path", strerror(errno));
    if (!S_ISDIR(status.st_mode))
        return fail_input(err,
                          "it is not a directory; to profile a plain program, use "
                          "\"easey-probe exec -- %s\"",
                          name);
    AUTO_FREE char *marker = xformat("%s/oci-layout", name);
    if (access(marker, F_OK) == 0)
        return fail_input(err, "it is an OCI layout, not a root directory; name it as oci:%s",
                          name);
    image->name = xstrdup(image->root);
    return 0;
}

/* Asks the registry what a tag stands for now. */
static int resolve_tag(const struct source *source, const char *tag, struct digest *digest,
                       struct error *err)
{
    CLEANUP(buffer_free) struct buffer text = {0};
    if (registry_manifest(source->registry, tag, &text, err) < 0)
        return -1;
    *digest = digest_sha256(text.data, text.size);
    return cache_store(source->blobs, digest, &text, err);
}

static int load_reference(const struct source *source, const struct reference *reference,
                          struct image *image, struct error *err)
{
    const struct image_options *options = source->options;
    struct digest top = reference->digest;
    bool known =
        options->pull != PULL_ALWAYS && cache_lookup(options->cache, reference->full, &top);
    if (!top.text[0] && !source->registry)
        return fail(err,
                    "it is not in the cache; run \"easey-probe pull\" on a node with a network");
    if (!top.text[0] && resolve_tag(source, reference->tag, &top, err) < 0)
        return -1;
    if (source_load(source, &top, image, err) < 0)
        return -1;
    return known ? 0 : cache_remember(options->cache, reference->full, &top, err);
}

static int open_reference(const char *name, const struct image_options *options,
                          struct image *image, struct error *err)
{
    CLEANUP(reference_free) struct reference reference = {0};
    if (reference_parse(name, &reference, err) < 0)
        return fail_context(err, "cannot use the image name %.100s", name);
    image->name = xstrdup(reference.full);
    struct source source = {options, options->cache, NULL};
    if (options->pull != PULL_NEVER)
        source.registry = registry_new(&reference, options->plain_http);
    int result = load_reference(&source, &reference, image, err);
    registry_free(source.registry);
    if (result == 0)
        return 0;
    if (access(name, F_OK) == 0)
        error_suffix(err, "for the directory of that name, write ./%s", name);
    err->kind = ERROR_FAILURE;
    return fail_context(err, "cannot pull %s", reference.full);
}

static bool is_archive(const char *name)
{
    return text_after(name, "oci-archive:") || text_after(name, "docker-archive:") ||
           text_ends_with(name, ".sif");
}

int image_open(const char *name, const struct image_options *options, struct image *image,
               struct error *err)
{
    *image = (struct image){0};
    if (is_archive(name))
        return fail_input(err,
                          "cannot open %s: archives and SIF files are not supported; convert it "
                          "with \"%s\" and run that",
                          name,
                          text_ends_with(name, ".sif") ? "apptainer build --sandbox ./DIR FILE"
                                                       : "skopeo copy ARCHIVE oci:DIR");
    if (name[0] == '/' || name[0] == '.')
        return open_directory(name, image, err) < 0 ? fail_context(err, "cannot open %s", name) : 0;
    if (cache_prepare(options->cache, err) < 0)
        return -1;
    const char *layout = text_after(name, "oci:");
    if (!layout)
        return open_reference(name, options, image, err);
    return layout_open(layout, options, image, err) < 0 ? fail_context(err, "cannot open %s", name)
                                                        : 0;
}

void image_free(struct image *image)
{
    free(image->name);
    free(image->digest);
    free(image->root);
    strings_free(&image->entrypoint);
    strings_free(&image->command);
    strings_free(&image->environment);
    free(image->workdir);
    free(image->user);
    *image = (struct image){0};
}
