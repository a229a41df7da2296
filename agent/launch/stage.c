#include "launch/stage.h"

#include "base/alloc.h"
#include "launch/idmap.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <sys/wait.h>
#include <unistd.h>

#define CGROUP_MOUNT "/sys/fs/cgroup"

static int bind(int source, const char *target)
{
    AUTO_FREE char *link = xformat("/proc/self/fd/%d", source);
    return mount(link, target, NULL, MS_BIND, NULL);
}

static int make_owned(const char *path, const struct identity *owner)
{
    if (mkdir(path, 0700) < 0 || chmod(path, 0755) < 0)
        return -1;
    return chown(path, owner->uid, owner->gid);
}

/* Shows `source` at `target`, with writes kept in the stage. */
static int mount_scratch(int source, const char *target, const struct identity *user)
{
    AUTO_FREE char *lower = xformat("%s.lower", target);
    AUTO_FREE char *upper = xformat("%s.upper", target);
    AUTO_FREE char *work = xformat("%s.work", target);
    AUTO_FREE char *options = xformat("lowerdir=%s,upperdir=%s,workdir=%s", lower, upper, work);
    if (mkdir(target, 0700) < 0 || mkdir(lower, 0700) < 0 || mkdir(work, 0700) < 0 ||
        make_owned(upper, user) < 0)
        return -1;
    if (idmap_bind(source, lower, user) == 0 &&
        mount("overlay", target, "overlay", MS_NOSUID | MS_NODEV, options) == 0)
        return 0;
    /* Files then keep their owner, and the container has only its own rights to them. */
    if (bind(source, lower) < 0)
        return -1;
    return mount("overlay", target, "overlay", MS_NOSUID | MS_NODEV, options);
}

static bool user_may(const struct identity *user, const char *path, int mode)
{
    struct error ignored;
    int status = 0;
    pid_t pid = fork();
    if (pid == 0)
        _exit(identity_become(user, &ignored) < 0 || access(path, mode) < 0);
    return pid > 0 && waitpid(pid, &status, 0) == pid && status == 0;
}

static int mount_shared(int source, const struct mount_request *request, const char *target,
                        const struct identity *user, struct error *err)
{
    struct stat status = {0};
    bool writable = request->mode == MOUNT_WRITABLE;
    bool directory = fstat(source, &status) == 0 && S_ISDIR(status.st_mode);
    if ((directory ? mkdir(target, 0700) : mknod(target, S_IFREG, 0)) < 0 ||
        bind(source, target) < 0)
        return fail_errno(err, "cannot mount %s", request->source);
    /* Set here, these flags are locked against the container's own user namespace. */
    struct statfs system = {0};
    statfs(target, &system);
    unsigned long kept = (unsigned long)system.f_flags & (MS_RDONLY | MS_NOEXEC | MS_NODEV);
    if (mount(NULL, target, NULL,
              MS_REMOUNT | MS_BIND | MS_NOSUID | kept | (writable ? 0 : MS_RDONLY), NULL) < 0)
        return fail_errno(err, "cannot restrict the mount of %s", request->source);
    if (!user_may(user, target, (writable ? W_OK : 0) | (directory ? X_OK : R_OK)))
        return fail(err,
                    "cannot mount %s: the container runs as %s, who may not %s it; change its "
                    "permissions, or use --input for a private copy",
                    request->source, user->name, writable ? "write to" : "read");
    return 0;
}

static int mount_requests(const struct keeper *keeper, const int *sources, struct error *err)
{
    for (size_t i = 0; i < keeper->plan->mounts.count; i++) {
        const struct mount_request *request = &keeper->plan->mounts.items[i];
        AUTO_FREE char *target = xformat(STAGE_MOUNT_FORMAT, i);
        if (request->mode != MOUNT_SCRATCH) {
            if (mount_shared(sources[i], request, target, &keeper->identity, err) < 0)
                return -1;
        } else if (mount_scratch(sources[i], target, &keeper->identity) < 0) {
            return fail_errno(err, "cannot put an overlay on %s", request->source);
        }
    }
    return 0;
}

/*
 * crun refuses a host with both cgroup versions, so it is shown only v2. That is a bind, because
 * mounting cgroup2 anew would reset the options of the host's own mount.
 */
static int show_only_cgroup2(const struct cgroup_home *home)
{
    struct statfs system;
    if (statfs(CGROUP_MOUNT, &system) == 0 && system.f_type == CGROUP2_SUPER_MAGIC)
        return 0;
    return mount(home->mount_point, CGROUP_MOUNT, NULL, MS_BIND, NULL);
}

int stage_build(const struct keeper *keeper, struct error *err)
{
    const struct launch_plan *plan = keeper->plan;
    if (unshare(CLONE_NEWNS) < 0 || mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL) < 0 ||
        mount("proc", "/proc", "proc", MS_NOSUID | MS_NODEV | MS_NOEXEC, NULL) < 0 ||
        show_only_cgroup2(&keeper->home) < 0)
        return fail_errno(err, "cannot make the container's mount namespace");

    /* Opened first, since the stage may cover them. The keeper's exit closes them. */
    AUTO_CLOSE int root = open(plan->root, O_PATH | O_DIRECTORY | O_CLOEXEC);
    AUTO_FREE int *sources = xcalloc(plan->mounts.count, sizeof *sources);
    if (root < 0)
        return fail_errno(err, "cannot open %s", plan->root);
    for (size_t i = 0; i < plan->mounts.count; i++)
        if ((sources[i] = open(plan->mounts.items[i].source, O_PATH | O_CLOEXEC)) < 0)
            return fail_errno(err, "cannot mount %s", plan->mounts.items[i].source);

    if (mount("tmpfs", STAGE, "tmpfs", MS_NOSUID | MS_NODEV, "mode=0711,size=25%") < 0 ||
        make_owned(STAGE_RUNTIME, &keeper->identity) < 0)
        return fail_errno(err, "cannot mount a tmpfs for the container");
    if (mount_scratch(root, STAGE_ROOT, &keeper->identity) < 0) {
        error_set(err, ERROR_FAILURE, errno, "cannot put an overlay on %s", plan->root);
        return fail_remedy(err, "run \"modprobe overlay\", and keep the image on a local disk");
    }
    if (mkdir(STAGE_ROOT "/tmp", 0700) == 0)
        chmod(STAGE_ROOT "/tmp", 01777);
    return mount_requests(keeper, sources, err);
}
