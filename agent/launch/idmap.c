#include "launch/idmap.h"

#include "base/alloc.h"
#include "base/fallback.h"
#include "base/files.h"

#include <fcntl.h>
#include <linux/mount.h>
#include <sched.h>
#include <signal.h>
#include <stdint.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static void add_range(struct buffer *map, uint32_t from, uint32_t to, uint32_t count)
{
    AUTO_FREE char *line = xformat("%u %u %u\n", from, to, count);
    if (count)
        buffer_add(map, line, strlen(line));
}

/* Swaps two ids and keeps the rest, since an overlay cannot copy a file whose owner has no id. */
static int write_swap(pid_t pid, const char *file, uint32_t a, uint32_t b)
{
    AUTO_FREE char *path = xformat("/proc/%d/%s", pid, file);
    CLEANUP(buffer_free) struct buffer map = {0};
    uint32_t low = a < b ? a : b;
    uint32_t high = a < b ? b : a;
    add_range(&map, 0, 0, low);
    add_range(&map, low, high, 1);
    if (low != high) {
        add_range(&map, low + 1, low + 1, high - low - 1);
        add_range(&map, high, low, 1);
    }
    add_range(&map, high + 1, high + 1, UINT32_MAX - high - 1);
    return file_poke(AT_FDCWD, path, map.data);
}

/* A user namespace needs a process only while it is set up. */
static int open_swap_namespace(const struct stat *owner, const struct identity *user)
{
    pid_t pid = (pid_t)syscall(SYS_clone, CLONE_NEWUSER | SIGCHLD, 0, 0, 0, 0);
    if (pid < 0)
        return -1;
    if (pid == 0)
        for (;;)
            pause();
    AUTO_FREE char *path = xformat("/proc/%d/ns/user", pid);
    int fd = -1;
    if (write_swap(pid, "uid_map", owner->st_uid, user->uid) == 0 &&
        write_swap(pid, "gid_map", owner->st_gid, user->gid) == 0)
        fd = open(path, O_RDONLY | O_CLOEXEC);
    kill(pid, SIGKILL);
    waitpid(pid, NULL, 0);
    return fd;
}

int idmap_bind(int source, const char *target, const struct identity *user)
{
    struct stat owner;
    errno = ENOTSUP;
    if (fallback_forced("idmap") || fstat(source, &owner) < 0)
        return -1;
    AUTO_CLOSE int namespace = open_swap_namespace(&owner, user);
    AUTO_CLOSE int tree = (int)syscall(SYS_open_tree, source, "",
                                       OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_EMPTY_PATH);
    struct mount_attr attributes = {.attr_set = MOUNT_ATTR_IDMAP | MOUNT_ATTR_RDONLY,
                                    .userns_fd = (uint32_t) namespace};
    if (namespace < 0 || tree < 0 ||
        syscall(SYS_mount_setattr, tree, "", AT_EMPTY_PATH, &attributes, sizeof attributes) < 0)
        return -1;
    return (int)syscall(SYS_move_mount, tree, "", AT_FDCWD, target, MOVE_MOUNT_F_EMPTY_PATH);
}
