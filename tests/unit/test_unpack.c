/* Layers applied to ./root. Nothing may change outside it. */
#include "image/unpack.h"
#include "image/user.h"

#include "support.h"

#include <archive_entry.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define HARD_LINK 1

struct entry {
    const char *path;
    mode_t mode;
    const char *text; /* the content, or the link's target */
};

#define REGULAR(path, text) ((struct entry){path, S_IFREG | 0644, text})
#define SYMLINK(path, target) ((struct entry){path, S_IFLNK | 0777, target})
#define LINK(path, target) ((struct entry){path, HARD_LINK, target})
#define DIRECTORY(path, mode) ((struct entry){path, S_IFDIR | (mode), NULL})
#define NEXT_LAYER ((struct entry){NULL, 0, NULL})

static void add_entry(struct archive *tar, const struct entry *wanted)
{
    struct archive_entry *entry = archive_entry_new();
    size_t size = S_ISREG(wanted->mode) ? strlen(wanted->text) : 0;
    archive_entry_set_pathname(entry, wanted->path);
    archive_entry_set_mode(entry, wanted->mode == HARD_LINK ? S_IFREG : wanted->mode);
    archive_entry_set_size(entry, (la_int64_t)size);
    if (wanted->mode == HARD_LINK)
        archive_entry_set_hardlink(entry, wanted->text);
    if (S_ISLNK(wanted->mode))
        archive_entry_set_symlink(entry, wanted->text);
    assert_int_equal(archive_write_header(tar, entry), ARCHIVE_OK);
    if (size)
        archive_write_data(tar, wanted->text, size);
    archive_entry_free(entry);
}

static struct error err;

static int apply_layer(struct unpacker *unpacker, const struct entry **next)
{
    static char bytes[65536];
    size_t size = 0;
    struct archive *tar = archive_write_new();
    archive_write_set_format_pax_restricted(tar);
    archive_write_open_memory(tar, bytes, sizeof bytes, &size);
    for (; (*next)->path; (*next)++)
        add_entry(tar, *next);
    archive_write_free(tar);

    tar = archive_read_new();
    archive_read_support_format_tar(tar);
    archive_read_open_memory(tar, bytes, size);
    int result = unpacker_apply(unpacker, tar, &err);
    archive_read_free(tar);
    return result;
}

static int apply_layers(const struct entry *next)
{
    mkdir("root", 0755);
    AUTO_CLOSE int root = open("root", O_PATH);
    struct unpacker *unpacker = unpacker_new(root);
    int result = 0;
    for (; result == 0 && next->path; next++)
        result = apply_layer(unpacker, &next);
    if (result == 0)
        result = unpacker_finish(unpacker, &err);
    unpacker_free(unpacker);
    return result;
}

#define TRY_UNPACK(...) apply_layers((struct entry[]){__VA_ARGS__, NEXT_LAYER, NEXT_LAYER})
#define UNPACK(...) assert_success(TRY_UNPACK(__VA_ARGS__), &err)

/* 0 if there is no such file. */
static mode_t mode_of(const char *path)
{
    struct stat status = {0};
    lstat(path, &status);
    return status.st_mode;
}

TEST(an_opaque_directory_spares_its_own_layer)
{
    UNPACK(REGULAR("d/old", "1"), REGULAR("d/sub/old", "1"), NEXT_LAYER, REGULAR("d/new", "2"),
           REGULAR("d/sub/new", "2"), REGULAR("d/.wh..wh..opq", ""));
    assert_file("root/d/new", "2");
    assert_file("root/d/sub/new", "2");
    assert_false(mode_of("root/d/old") || mode_of("root/d/sub/old"));
    assert_false(mode_of("root/d/.wh..wh..opq"));
}

TEST(a_whiteout_hides_only_lower_layers)
{
    UNPACK(REGULAR("a/b", "1"), REGULAR("c", "1"), NEXT_LAYER, REGULAR("c", "2"),
           REGULAR(".wh.c", ""), REGULAR(".wh.a", ""), REGULAR("absent/.wh.x", ""));
    assert_file("root/c", "2");
    assert_false(mode_of("root/a") || mode_of("root/absent"));
}

TEST(hard_links_replace_and_can_be_whiteouts)
{
    UNPACK(REGULAR("a", "1"), REGULAR("b", "1"), NEXT_LAYER, REGULAR("new", "2"), LINK("a", "new"),
           LINK(".wh.b", "new"));
    assert_file("root/a", "2");
    assert_false(mode_of("root/b") || mode_of("root/.wh.b"));
}

TEST(an_entry_replaces_one_of_another_type)
{
    UNPACK(REGULAR("a/b", "1"), REGULAR("c", "1"), NEXT_LAYER, REGULAR("a", "2"),
           DIRECTORY("c", 0750), REGULAR("c/d", "3"));
    assert_file("root/a", "2");
    assert_file("root/c/d", "3");
}

TEST(paths_and_links_resolve_inside_the_root)
{
    write_file("outside/kept", "safe");
    UNPACK(REGULAR("../outside/a", "1"), SYMLINK("up", "../outside"), REGULAR("up/b", "2"),
           SYMLINK("top", "/"), REGULAR("top/c", "3"), SYMLINK("file", "../outside/kept"),
           NEXT_LAYER, REGULAR("file", "4"), REGULAR("up/.wh.kept", ""));
    assert_file("root/outside/a", "1");
    assert_file("root/outside/b", "2");
    assert_file("root/c", "3");
    assert_file("root/file", "4");
    assert_file("outside/kept", "safe");
    assert_false(mode_of("outside/a") || mode_of("outside/b"));
}

TEST(what_cannot_be_unpacked_is_named)
{
    write_file("secret", "safe");
    assert_error(TRY_UNPACK(LINK("stolen", "../secret")), &err, "cannot unpack stolen");
    assert_error(TRY_UNPACK(REGULAR(".wh...", "")), &err, "cannot unpack .wh...");
    assert_error(TRY_UNPACK(SYMLINK("loop", "loop"), REGULAR("loop/a", "")), &err, "loop/a");
    assert_file("secret", "safe");
}

TEST(setuid_bits_and_devices_are_dropped_and_other_modes_kept)
{
    UNPACK(DIRECTORY("sealed", 0555), ((struct entry){"sealed/su", S_IFREG | 06755, "x"}),
           ((struct entry){"disk", S_IFBLK | 0666, NULL}), REGULAR("implied/a", ""));
    assert_int_equal(mode_of("root/sealed"), S_IFDIR | 0555);
    assert_int_equal(mode_of("root/sealed/su"), S_IFREG | 0755);
    assert_int_equal(mode_of("root/implied"), S_IFDIR | 0755);
    assert_false(mode_of("root/disk"));
}

TEST(the_user_is_looked_up_in_the_image)
{
    UNPACK(REGULAR("real/passwd", "app:x:15:16::/home/app:/bin/sh\n"),
           REGULAR("real/group", "staff:x:50:\n"), SYMLINK("etc", "/real"));
    struct image_user user;
    struct image image = {.root = "root", .user = "app"};
    assert_success(image_user(&image, &user, &err), &err);
    assert_true(user.uid == 15 && user.gid == 16);
    assert_string_equal(user.home, "/home/app");
    image.user = "77:staff";
    assert_success(image_user(&image, &user, &err), &err);
    assert_true(user.uid == 77 && user.gid == 50);
    image.user = "nobody";
    assert_error(image_user(&image, &user, &err), &err, "not in its /etc/passwd");
}

RUN(CASE(an_opaque_directory_spares_its_own_layer), CASE(a_whiteout_hides_only_lower_layers),
    CASE(hard_links_replace_and_can_be_whiteouts), CASE(an_entry_replaces_one_of_another_type),
    CASE(paths_and_links_resolve_inside_the_root), CASE(what_cannot_be_unpacked_is_named),
    CASE(setuid_bits_and_devices_are_dropped_and_other_modes_kept),
    CASE(the_user_is_looked_up_in_the_image))
