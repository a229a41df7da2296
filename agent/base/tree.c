#include "base/tree.h"

#include "base/alloc.h"
#include "base/files.h"
#include "base/text.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_LINKS 40

/* Every directory from the root down stays open, so that ".." never asks the file system. */
struct walk {
    int opened[TREE_MAX_DEPTH + 1];
    size_t depth;
};

static void climb_to(struct walk *walk, size_t depth)
{
    while (walk->depth > depth)
        close_fd(&walk->opened[walk->depth--]);
}

static void walk_end(struct walk *walk)
{
    climb_to(walk, 0);
}

static int open_step(int parent, const char *name, bool create)
{
    int fd = openat(parent, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    if (fd >= 0 || errno != ENOENT || !create)
        return fd;
    if (mkdirat(parent, name, 0755) < 0 || fchmodat(parent, name, 0755, 0) < 0)
        return -1;
    return openat(parent, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
}

static int with_errno(int number)
{
    errno = number;
    return -1;
}

static int resolve(int root, const char *path, bool create)
{
    CLEANUP(walk_end) struct walk walk = {.opened = {root}};
    AUTO_FREE char *pending = xstrdup(path);
    int links = 0;
    for (char *rest = pending, *name; (name = strsep(&rest, "/"));) {
        if (text_is(name, "..") && walk.depth > 0)
            climb_to(&walk, walk.depth - 1);
        if (!*name || text_is(name, ".") || text_is(name, ".."))
            continue;
        if (walk.depth == TREE_MAX_DEPTH)
            return with_errno(ENAMETOOLONG);
        AUTO_CLOSE int fd = open_step(walk.opened[walk.depth], name, create);
        if (fd < 0)
            return -1;
        char target[PATH_MAX];
        ssize_t length = readlinkat(fd, "", target, sizeof target);
        if (length < 0) {
            walk.opened[++walk.depth] = take_fd(&fd);
            continue;
        }
        if (++links > MAX_LINKS)
            return with_errno(ELOOP);
        if (target[0] == '/')
            climb_to(&walk, 0);
        rest = xformat("%.*s/%s", (int)length, target, rest ? rest : "");
        free(pending);
        pending = rest;
    }
    return fcntl(walk.opened[walk.depth], F_DUPFD_CLOEXEC, 0);
}

int tree_open_directory(int root, const char *path, bool create)
{
    AUTO_CLOSE int fd = resolve(root, path, create);
    return fd < 0 ? -1 : openat(fd, ".", O_PATH | O_DIRECTORY | O_CLOEXEC);
}

int tree_open_file(int root, const char *path)
{
    AUTO_CLOSE int fd = resolve(root, path, false);
    AUTO_FREE char *link = xformat("/proc/self/fd/%d", fd);
    return fd < 0 ? -1 : file_open_regular(AT_FDCWD, link);
}
