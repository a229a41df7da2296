/*
 * Each line is an entry, "KIND PATH TARGET", and an empty one starts the next layer. The kinds are
 * f, d, s and h: file, directory, symbolic and hard link. Nothing beside ./jail/root may change.
 */
#include "fuzz.h"

#include "image/unpack.h"

#include <archive_entry.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static void add_entry(struct archive *tar, char *line)
{
    struct archive_entry *entry = archive_entry_new();
    char kind = *strsep(&line, " ");
    const char *path = line ? strsep(&line, " ") : "";
    archive_entry_set_pathname(entry, path);
    archive_entry_set_mode(entry, kind == 'd'   ? S_IFDIR | 0500
                                  : kind == 's' ? S_IFLNK
                                                : S_IFREG | 0444);
    if (kind == 's')
        archive_entry_set_symlink(entry, line);
    if (kind == 'h')
        archive_entry_set_hardlink(entry, line);
    archive_write_header(tar, entry);
    archive_entry_free(entry);
}

static int apply_layer(struct unpacker *unpacker, char **lines)
{
    static char bytes[1 << 20];
    size_t size = 0;
    struct error err;
    struct archive *tar = archive_write_new();
    archive_write_set_format_gnutar(tar);
    archive_write_open_memory(tar, bytes, sizeof bytes, &size);
    for (char *line; (line = strsep(lines, "\n")) && *line;)
        add_entry(tar, line);
    archive_write_free(tar);

    tar = archive_read_new();
    archive_read_support_format_tar(tar);
    int result = archive_read_open_memory(tar, bytes, size) == ARCHIVE_OK
                     ? unpacker_apply(unpacker, tar, &err)
                     : -1;
    archive_read_free(tar);
    return result;
}

/* Any change to a file, or to a directory's entries, moves this time on. */
static bool is_untouched(const char *path, const struct stat *before)
{
    struct stat now;
    return lstat(path, &now) == 0 &&
           memcmp(&now.st_ctim, &before->st_ctim, sizeof now.st_ctim) == 0 &&
           now.st_mode == before->st_mode && now.st_nlink == before->st_nlink;
}

void fuzz_layer(const char *input, size_t size __attribute__((unused)))
{
    AUTO_FREE char *copy = xstrdup(input);
    CLEANUP(strings_free) struct strings names = {0};
    struct stat jail = {0};
    struct stat secret = {0};
    struct error err;
    mkdir("jail", 0755);
    mknod("jail/secret", S_IFREG | 0644, 0);
    REQUIRE(mkdir("jail/root", 0755) == 0 && lstat("jail", &jail) == 0 &&
            lstat("jail/secret", &secret) == 0);
    AUTO_CLOSE int root = open("jail/root", O_PATH | O_CLOEXEC);
    struct unpacker *unpacker = unpacker_new(root);
    char *lines = copy;
    int result = 0;
    while (lines && result == 0)
        result = apply_layer(unpacker, &lines);
    if (result == 0)
        unpacker_finish(unpacker, &err);
    unpacker_free(unpacker);
    REQUIRE(is_untouched("jail", &jail) && is_untouched("jail/secret", &secret));
    REQUIRE(dir_list(AT_FDCWD, "jail", &names) == 0 && names.count == 2);
    REQUIRE(tree_remove(AT_FDCWD, "jail/root") == 0);
}
