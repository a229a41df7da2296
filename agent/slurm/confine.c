#include "slurm/confine.h"

#include "base/alloc.h"
#include "base/files.h"
#include "base/text.h"

#include <fcntl.h>
#include <linux/capability.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <syslog.h>
#include <unistd.h>

#define MAX_DATA_BYTES ((rlim_t)512 << 20)
#define BIT(capability) ((uint64_t)1 << (capability))

static void close_inherited(void)
{
    CLEANUP(strings_free) struct strings open_fds = {0};
    int nothing = open("/dev/null", O_RDWR);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        dup2(nothing, fd);
    dir_list(AT_FDCWD, "/proc/self/fd", &open_fds);
    for (size_t i = 0; i < open_fds.count; i++)
        if (strtol(open_fds.items[i], NULL, 10) > STDERR_FILENO)
            close((int)strtol(open_fds.items[i], NULL, 10));
}

/* Slurm kills the hook's process group as it returns, so the session is made before that. */
bool detach(void)
{
    sigset_t none;
    signal(SIGCHLD, SIG_DFL);
    pid_t middle = fork();
    if (middle != 0) {
        if (middle > 0)
            TEMP_FAILURE_RETRY(waitpid(middle, NULL, 0));
        return false;
    }
    if (setsid() < 0 || chdir("/") < 0 || fork() != 0)
        _exit(0);
    close_inherited();
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    signal(SIGALRM, SIG_DFL);
    umask(022);
    openlog("easey-probe", LOG_PID, LOG_DAEMON);
    return true;
}

/* Before Linux 5.9, and where Debian's kernels restrict perf, only CAP_SYS_ADMIN will do. */
static uint64_t needed_capabilities(bool changes_ids)
{
    uint64_t needed = BIT(CAP_SYS_PTRACE) | BIT(CAP_DAC_READ_SEARCH);
    bool split = prctl(PR_CAPBSET_READ, CAP_CHECKPOINT_RESTORE) > 0 &&
                 prctl(PR_CAPBSET_READ, CAP_BPF) > 0 && prctl(PR_CAPBSET_READ, CAP_PERFMON) > 0 &&
                 !(file_peek_number(AT_FDCWD, "/proc/sys/kernel/perf_event_paranoid", "") > 2);
    needed |=
        split ? BIT(CAP_BPF) | BIT(CAP_PERFMON) | BIT(CAP_CHECKPOINT_RESTORE) : BIT(CAP_SYS_ADMIN);
    return needed | (changes_ids ? BIT(CAP_SETUID) | BIT(CAP_SETGID) : 0);
}

void confine(bool changes_ids)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {{0}};
    uint64_t needed = needed_capabilities(changes_ids);
    /* slurmd is shielded from the OOM killer, and we would inherit that. */
    file_poke(AT_FDCWD, "/proc/self/oom_score_adj", "1000");
    setrlimit(RLIMIT_DATA, &(struct rlimit){MAX_DATA_BYTES, MAX_DATA_BYTES});
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    /* Before Linux 5.11, BPF maps count as locked memory. */
    setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){MAX_DATA_BYTES, MAX_DATA_BYTES});
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    for (int capability = 0; capability < 64; capability++)
        if (!(needed & BIT(capability)))
            prctl(PR_CAPBSET_DROP, capability);
    syscall(SYS_capget, &header, sets);
    for (size_t i = 0; i < COUNT_OF(sets); i++) {
        uint32_t kept = sets[i].permitted & (uint32_t)(needed >> 32 * i);
        sets[i] = (struct __user_cap_data_struct){.effective = kept, .permitted = kept};
    }
    syscall(SYS_capset, &header, sets);
}
