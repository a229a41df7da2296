#include "collect/syscall_table.h"

#include "base/alloc.h"

#include <stdio.h>
#include <string.h>

static const char *const names[EASEY_SYSCALL_SLOTS] = {
#include "syscall_names.inc"
    [EASEY_SYSCALL_OTHER] = "(other)",
    [EASEY_SYSCALL_COMPAT] = "(32-bit)",
};

/* Each name has a space on both sides. */
static const char *const names_by_kind[] = {
    [EASEY_SYSCALL_ON_DESCRIPTOR] =
        " read write readv writev pread64 pwrite64 preadv pwritev preadv2 pwritev2 sendfile splice"
        " copy_file_range lseek close fstat ",
    [EASEY_SYSCALL_ON_FILE] =
        " open openat openat2 creat stat lstat newfstatat statx statfs access faccessat faccessat2"
        " getdents getdents64 readlink readlinkat mkdir mkdirat rmdir unlink unlinkat rename"
        " renameat renameat2 link linkat symlink symlinkat truncate ftruncate fallocate fsync"
        " fdatasync sync syncfs sync_file_range msync readahead fadvise64 chmod fchmod fchmodat"
        " chown fchown fchownat utimensat getxattr lgetxattr fgetxattr io_submit io_getevents"
        " io_pgetevents ",
    [EASEY_SYSCALL_ON_SOCKET] = " connect sendto sendmsg sendmmsg recvfrom recvmsg recvmmsg ",
};

char *syscall_name(unsigned slot)
{
    return names[slot] ? xstrdup(names[slot]) : xformat("syscall_%u", slot);
}

enum easey_syscall_kind syscall_kind(unsigned slot)
{
    char word[64];
    snprintf(word, sizeof word, " %s ", names[slot] ? names[slot] : "?");
    for (size_t kind = 0; kind < COUNT_OF(names_by_kind); kind++)
        if (names_by_kind[kind] && strstr(names_by_kind[kind], word))
            return (enum easey_syscall_kind)kind;
    return EASEY_SYSCALL_PLAIN;
}
