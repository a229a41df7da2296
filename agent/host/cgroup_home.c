/* Finds the caller's place in the v2 tree, wherever that is mounted. */
#include "host/cgroup.h"

#include "base/alloc.h"
#include "base/files.h"
#include "base/text.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#define MAX_TABLE_BYTES ((size_t)64 << 20)

/* mountinfo writes a space as \040. */
static char *unescape(char *path)
{
    char *out = path;
    for (const char *in = path; *in; in++) {
        if (in[0] == '\\' && strspn(in + 1, "01234567") >= 3) {
            *out++ = (char)((in[1] - '0') << 6 | (in[2] - '0') << 3 | (in[3] - '0'));
            in += 3;
        } else {
            *out++ = *in;
        }
    }
    *out = '\0';
    return path;
}

static bool match_mount(char *line, const char *own, struct cgroup_home *home)
{
    if (!strstr(line, " - cgroup2 "))
        return false;
    char *columns[5];
    for (size_t i = 0; i < COUNT_OF(columns); i++)
        if (!(columns[i] = strsep(&line, " ")))
            return false;
    const char *root = unescape(columns[3]);
    const char *below = text_is(root, "/") ? own : text_after(own, root);
    if (!below || (below[0] && below[0] != '/'))
        return false;
    home->mount_point = xstrdup(unescape(columns[4]));
    home->path = xformat("%s%s", home->mount_point, text_is(below, "/") ? "" : below);
    return true;
}

int cgroup_find_home(const char *proc_self, struct cgroup_home *home, struct error *err)
{
    AUTO_FREE char *cgroups_path = xformat("%s/cgroup", proc_self);
    AUTO_FREE char *mounts_path = xformat("%s/mountinfo", proc_self);
    CLEANUP(buffer_free) struct buffer cgroups = {0};
    CLEANUP(buffer_free) struct buffer mounts = {0};
    if (file_read(AT_FDCWD, cgroups_path, MAX_TABLE_BYTES, &cgroups, err) < 0 ||
        file_read(AT_FDCWD, mounts_path, MAX_TABLE_BYTES, &mounts, err) < 0)
        return -1;

    const char *own = NULL;
    for (char *rest = cgroups.data, *line; !own && (line = strsep(&rest, "\n"));)
        own = text_after(line, "0::");
    for (char *rest = mounts.data, *line; own && (line = strsep(&rest, "\n"));)
        if (match_mount(line, own, home))
            return 0;
    return fail(err, "no cgroup v2 tree is mounted; mount one with \"mkdir -p /run/cgroup2 && "
                     "mount -t cgroup2 none /run/cgroup2\", which leaves v1 controllers alone");
}

void cgroup_home_free(struct cgroup_home *home)
{
    free(home->mount_point);
    free(home->path);
    *home = (struct cgroup_home){0};
}
